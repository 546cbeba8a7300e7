"""Real files as their users have them, with only the target and the event named."""

import pytest
from sklearn.metrics import roc_auc_score

from bakeoff.tables.read import read_table
from support import Run

NAIVE_BAYES = (
    "Naive_Bayes_Classifier_Attrition_Flag_Card_Category_Contacts_Count_12_mon_Dependent_count_"
    "Education_Level_Months_Inactive_12_mon_"
)
CARD = (
    "Attrition_Flag",
    "Attrited Customer",
    0.99,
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
HR_OUT = ["EmployeeCount", "EmployeeNumber", "Over18", "StandardHours"]
# Target, event, a plain XGBoost's test AUC, and all that must be left out.
FILES = {
    "loans.csv": ("default", 1, 0.84, []),
    "Churn_Modelling.csv": ("Exited", 1, 0.86, ["RowNumber", "CustomerId", "Surname"]),
    "Telco_customer_churn.xlsx": ("Churn Value", 1, 0.86, TELCO_OUT),
    "BankChurners.csv": CARD,
    "BankChurners_description_row.csv": CARD,
    "bank-full.csv": ("y", "yes", 0.93, []),
    "adult_with_header.csv": ("income", ">50K", 0.93, []),
    "german.data": ("CLASSIFICATION", 0, 0.80, []),
    "iranian_churn.csv": ("Churn", 1, 0.98, []),
    "ibm_hr_attrition.csv": ("Attrition", "Yes", 0.82, HR_OUT),
    "titanic_train.csv": ("Survived", 1, 0.86, ["PassengerId", "Name", "Ticket", "Cabin"]),
    "insurance_claims.csv": (
        "fraud_reported",
        "Y",
        0.87,
        ["policy_number", "insured_zip", "incident_location"],
    ),
    "lending_club_LoanStats3a_16col.csv": ("loan_status", "Charged Off", 0.68, []),
    "KaggleV2-May-2016.csv": ("No-show", "Yes", 0.74, ["PatientId", "AppointmentID"]),
    "telecom_churn_tab_decimal_comma.txt": ("Churn", 1, 0.92, []),
    "somerville_utf16.csv": ("D", 1, 0.75, []),
}
# Those who travelled on one ticket share its fare, and often their fate.
GROUPS = {"KaggleV2-May-2016.csv": "PatientId", "titanic_train.csv": "Ticket"}


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_comes_out_right(public, name):
    target, event, sane, dropped = FILES[name]
    selection = {"candidates": ["xgboost"], "effort": "quick", "max_rows": 10_000}
    run = Run(
        read_table(public / name), data={"target": target, "positive": event}, selection=selection
    )
    assert run.audit.loc[run.audit["decision"] != "used", "column"].tolist() == dropped
    assert run.findings.group == GROUPS.get(name)
    # The reference has two digits and comes from another split, whose noise shrinks with the rows.
    found = roc_auc_score(run.test_rows.rows.y, run.risk(run.test_rows.cells))
    assert found == pytest.approx(
        sane, abs=0.005 + 1.5 * ((1 - sane) / len(run.test_rows.cells)) ** 0.5
    )
