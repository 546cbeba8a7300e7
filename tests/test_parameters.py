import pytest
import yaml

from bakeoff import InputError
from bakeoff.models.catalogue import FAMILIES, make_candidates
from bakeoff.parameters import Parameters, check_parameters, setting_names
from support import ROOT


def test_the_base_configuration_is_the_defaults():
    base = {}
    for path in (ROOT / "conf/base").glob("parameters*.yml"):
        base |= yaml.safe_load(path.read_text())
    assert base == Parameters().model_dump(mode="json")


def test_the_manual_has_every_setting_and_family():
    manual = (ROOT / "docs/settings.md").read_text()
    names = [name.rpartition(".")[2] for name in (*setting_names(), *FAMILIES)]
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"economic": {}}, "Did you mean 'economics'"),
        ({"selection": {"metrc": "brier"}}, r"Did you mean 'selection\.metric'"),
        ({"selection": {"metric": "auc"}}, r"'selection\.metric' is 'auc'.*roc_auc"),
        ({"economics": {"event_cost": -5}}, r"economics\.event_cost.*0 or more"),
        ({"economics": {"action_cost": 5}}, "event_cost is missing"),
        ({"economics": {"event_cost": 5}}, "every row would be acted on"),
        ({"economics": {"event_cost": 5, "action_cost": 9}}, "never pay"),
        (
            {"economics": {"event_cost": 9, "action_cost": 1, "success_rate": 40}},
            "write 40% as 0.4",
        ),
        ({"economics": {"event_cost": 9, "capacity": 2.5}}, "whole number"),
        ({"economics": {"event_cost": 9, "event_value": 9}}, "either a cost or a value"),
        ({"economics": {"event_cost": 9, "action_cost": 1, "actions": {"a": {}}}}, "move them"),
        ({"economics": {"event_cost": 9, "actions": {"a": {"cost": 1}}}}, r"actions\.a\.cost"),
        ({"economics": {"event_cost": 9, "false_alarm_cost": 1, "budget": 5}}, "no action has"),
        ({"data": {"control": "none"}}, "treatment is missing"),
        ({"data": {"treatment": "arm", "incumbent": "old"}}, "does not go with"),
        ({"split": {"test_column": "part"}}, "both or neither"),
        ({"selection": {"candidates": ["xgbost"]}}, "Did you mean 'xgboost'"),
        ({"selection": {"grids": {"tree": {"max_dept": [2]}}}}, "Did you mean 'max_depth'"),
        ({"selection": {"estimators": {"a": {"type": "no.Such"}}}}, "cannot be built"),
        ({"selection": {"estimators": {"a": {"type": "sklearn.svm.SVR"}}}}, "not a classifier"),
    ],
)
def test_a_wrong_setting_is_named_with_its_remedy(settings, message):
    with pytest.raises(InputError, match=message):
        make_candidates(check_parameters(settings).selection)
