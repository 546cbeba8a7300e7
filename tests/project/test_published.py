"""The published studies of docs/published.md, by configuration alone."""

import pytest

from published import reproduce

pytestmark = [pytest.mark.usefixtures("public"), pytest.mark.long]


def means(summary):
    return {
        name: row["mean"]
        for name, row in summary["selection"]["candidates"].items()
        if name != "baseline"
    }


def test_bank_churn_with_library_defaults():
    published = {
        "plain_logistic": 0.763,
        "plain_tree": 0.676,
        "plain_forest": 0.851,
        "plain_xgboost": 0.839,
    }
    assert means(reproduce("bank_churn_defaults")) == pytest.approx(published, abs=0.01)


def test_bank_churn_tuned():
    summary = reproduce("bank_churn_tuned")
    test, forest = summary["test"], summary["selection"]["candidates"]["random_forest"]
    assert (summary["events"]["test"], summary["champion"]) == (405, "xgboost")
    assert means(summary) == pytest.approx({"xgboost": 0.8638, "random_forest": 0.8620}, abs=0.01)
    assert forest["p_corrected"] == pytest.approx(0.046, abs=0.02)
    assert forest["difference"] >= -0.005
    assert test["roc_auc"]["value"] == pytest.approx(0.875, abs=0.01)
    assert test["profit"]["value"] == pytest.approx(610_800, rel=0.02)
    assert test["profit_at_half"]["value"] == pytest.approx(414_600, rel=0.02)
    assert summary["without_model"]["everybody"]["profit"]["value"] == pytest.approx(491_000)
    assert summary["policy"]["threshold"] == pytest.approx(0.0909, abs=1e-4)


def test_telco():
    summary = reproduce("telco")
    assert summary["rows"]["test"] == 1409
    assert means(summary)["xgboost"] == pytest.approx(0.860, abs=0.01)
    for figure, published in (("recall_at_half", 0.548), ("precision_at_half", 0.657)):
        assert summary["test"][figure]["low"] <= published <= summary["test"][figure]["high"]


def test_card_attrition():
    summary = reproduce("card_attrition")
    assert summary["selection"]["reason"] == "rubric"
    assert summary["selection"]["rubric"].keys() == {"xgboost", "catboost"}
    assert summary["test"]["accuracy_at_half"]["value"] == pytest.approx(0.97, abs=0.01)


def test_loans():
    summary = reproduce("loans")
    assert summary["policy"]["break_even"] == pytest.approx(0.130, abs=1e-3)
    assert {"noise_1", "noise_2", "noise_3"} <= set(summary["columns"]["noise"])
