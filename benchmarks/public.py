"""The public tables, cleaned by hand, so that every tool is given the same columns."""

import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import train_test_split


class Table(NamedTuple):
    file: str
    target: str
    event: object
    dropped: str = "^$"  # columns that are identifiers, constants or leaks
    reading: tuple = ()  # options for read_csv


# Defaults may be chosen on these.
TUNING = {
    "loans": Table("loans.csv", "default", 1),
    "bank_churn": Table("Churn_Modelling.csv", "Exited", 1, "RowNumber|CustomerId|Surname"),
    "card_attrition": Table(
        "BankChurners.csv", "Attrition_Flag", "Attrited Customer", "CLIENTNUM|Naive_Bayes"
    ),
    "telco": Table(
        "Telco_customer_churn.xlsx",
        "Churn Value",
        1,
        "CustomerID|^Count|State|Lat Long|Churn (Label|Score|Reason)|CLTV",
    ),
    "hr": Table("ibm_hr_attrition.csv", "Attrition", "Yes", "EmployeeNumber|EmployeeCount|Over18"),
    "coupons": Table("coupons.csv", "Y", 1, reading=(("sep", ";"),)),
    "access": Table("amazon_access.csv", "ACTION", 0),
    "polish": Table("polish_bankruptcy.csv", "bankrupt", 1),
    "reviews": Table("clothing_reviews.csv", "Recommended IND", 0, "^Unnamed|Rating"),
    "iranian": Table("iranian_churn.csv", "Churn", 1),
    "titanic": Table("titanic_train.csv", "Survived", 1, "PassengerId|Name|Ticket|Cabin"),
    "no_shows": Table("KaggleV2-May-2016.csv", "No-show", "Yes", "PatientId|AppointmentID"),
    "insurance": Table(
        "insurance_claims.csv", "fraud_reported", "Y", "policy_number|insured_zip|_location"
    ),
}
# No default may be chosen on these. The published figures come from them.
HELD_OUT = {
    "adult": Table("adult_with_header.csv", "income", ">50K", reading=(("skipinitialspace", 1),)),
    "marketing": Table("bank-full.csv", "y", "yes", "duration", (("sep", ";"),)),
    "german": Table("german.data", "CLASSIFICATION", 0, reading=(("sep", " "),)),
    "lending": Table("lending_club_LoanStats3a_16col.csv", "loan_status", "Charged Off"),
    "telecom": Table(
        "telecom_churn_tab_decimal_comma.txt", "Churn", 1, reading=(("sep", "\t"), ("decimal", ","))
    ),
    "visits": Table("hillstrom.csv", "visit", 1, "conversion|spend"),
}
TABLES = TUNING | HELD_OUT
AS_NUMBERS = ("Total Charges", "revol_util")


def path_of(name):
    return Path(os.environ["BAKEOFF_DATA"]).resolve() / TABLES[name].file


def read_table(name):
    """The features, and the outcome as 0 or 1."""
    _, target, event, dropped, reading = TABLES[name]
    source = path_of(name)
    if source.suffix == ".xlsx":
        table = pd.read_excel(source)
    else:
        table = pd.read_csv(source, **dict(reading))
    table = table.dropna(subset=target).reset_index(drop=True)
    y = (table.pop(target) == event).astype(int)
    table = table.drop(columns=table.filter(regex=dropped).columns)
    for column in table.columns.intersection(AS_NUMBERS):
        table[column] = pd.to_numeric(table[column].astype(str).str.rstrip("%"), errors="coerce")
    if name == "access":
        table = "c" + table.astype(str)  # so that every tool knows the codes for categories
    return table, y


def write_split(name, seed, folder):
    """Write the table with its outcome as `y` and a stratified 80/20 split as `part`."""
    table, y = read_table(name)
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
