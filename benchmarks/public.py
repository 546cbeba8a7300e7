"""The public tables, cleaned by hand, so that every tool is given the same columns."""

import os
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

# name: file, target, event, columns that are identifiers, constants or leaks
TABLES = {
    "loans": ("loans.csv", "default", 1, "^$"),
    "bank_churn": ("Churn_Modelling.csv", "Exited", 1, "RowNumber|CustomerId|Surname"),
    "card_attrition": (
        "BankChurners.csv",
        "Attrition_Flag",
        "Attrited Customer",
        "CLIENTNUM|Naive_Bayes",
    ),
    "telco": (
        "Telco_customer_churn.xlsx",
        "Churn Value",
        1,
        "CustomerID|^Count|State|Lat Long|Churn (Label|Score|Reason)|CLTV",
    ),
    "hr": ("ibm_hr_attrition.csv", "Attrition", "Yes", "EmployeeNumber|EmployeeCount|Over18"),
}


def path_of(name):
    return Path(os.environ["BAKEOFF_DATA"]).resolve() / TABLES[name][0]


def write_split(name, seed, folder):
    """Write the table with its outcome as `y` and a stratified 80/20 split as `part`."""
    _, target, event, dropped = TABLES[name]
    source = path_of(name)
    table = pd.read_excel(source) if source.suffix == ".xlsx" else pd.read_csv(source)
    y = (table.pop(target) == event).astype(int)
    table = table.drop(columns=table.filter(regex=dropped).columns)
    if "Total Charges" in table:
        table["Total Charges"] = pd.to_numeric(table["Total Charges"], errors="coerce")
    _, test = train_test_split(table.index, test_size=0.2, stratify=y, random_state=seed)
    table = table.assign(y=y, part="development")
    table.loc[test, "part"] = "test"
    path = Path(folder) / f"{name}_{seed}.csv"
    table.to_csv(path, index=False)
    return path


def read_split(path):
    """Development features and outcomes, then test features and outcomes."""
    table = pd.read_csv(path)
    test = table.pop("part") == "test"
    y = table.pop("y")
    return table[~test], y[~test], table[test], y[test]
