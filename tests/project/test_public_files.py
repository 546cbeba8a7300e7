"""Real files as their users have them, with only the target and the event named."""

import pytest

from bakeoff.tables.read import read_table
from harness import Run

NAIVE_BAYES = (
    "Naive_Bayes_Classifier_Attrition_Flag_Card_Category_Contacts_Count_12_mon_Dependent_count_"
    "Education_Level_Months_Inactive_12_mon_"
)
CARD = (
    "Attrition_Flag",
    "Attrited Customer",
    0.98,
    1,
    ["CLIENTNUM", f"{NAIVE_BAYES}1", f"{NAIVE_BAYES}2"],
)
TELCO_OUT = [
    "CustomerID",
    "Count",
    "Country",
    "State",
    "Churn Label",
    "Churn Score",
    "Churn Reason",
]
# Target, event, the range of a sane AUC, and all that must be left out.
FILES = {
    "loans.csv": ("default", 1, 0.82, 0.86, []),
    "Churn_Modelling.csv": ("Exited", 1, 0.84, 0.88, ["RowNumber", "CustomerId", "Surname"]),
    "Telco_customer_churn.xlsx": ("Churn Value", 1, 0.84, 0.88, TELCO_OUT),
    "BankChurners.csv": CARD,
    "BankChurners_description_row.csv": CARD,
    "bank-full.csv": ("y", "yes", 0.91, 0.95, []),
    "adult_with_header.csv": ("income", ">50K", 0.91, 0.94, []),
    "german.data": ("CLASSIFICATION", 0, 0.75, 0.84, []),
    "iranian_churn.csv": ("Churn", 1, 0.95, 0.995, []),
    "ibm_hr_attrition.csv": (
        "Attrition",
        "Yes",
        0.78,
        0.87,
        ["EmployeeCount", "EmployeeNumber", "Over18", "StandardHours"],
    ),
    "titanic_train.csv": ("Survived", 1, 0.82, 0.89, ["PassengerId", "Name", "Ticket", "Cabin"]),
    "insurance_claims.csv": (
        "fraud_reported",
        "Y",
        0.82,
        0.91,
        ["policy_number", "insured_zip", "incident_location"],
    ),
    "lending_club_LoanStats3a_16col.csv": ("loan_status", "Charged Off", 0.66, 0.71, []),
    "KaggleV2-May-2016.csv": ("No-show", "Yes", 0.72, 0.76, ["PatientId", "AppointmentID"]),
    "telecom_churn_tab_decimal_comma.txt": ("Churn", 1, 0.89, 0.94, []),
    "somerville_utf16.csv": ("D", 1, 0.68, 0.82, []),
}


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_comes_out_right(public, name):
    target, event, low, high, dropped = FILES[name]
    selection = {"candidates": ["xgboost"], "effort": "quick", "max_rows": 10_000, "outer_folds": 3}
    run = Run(
        read_table(public / name), data={"target": target, "positive": event}, selection=selection
    )
    assert run.audit.loc[run.audit["decision"] != "used", "column"].tolist() == dropped
    assert low <= run.board.loc["xgboost", "mean"] <= high
    assert run.findings.group == ("PatientId" if "KaggleV2" in name else None)
