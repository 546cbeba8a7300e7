"""A model as plain data, in which each part goes by a name that outlasts its class's.

A part is the pair `("bakeoff:NAME", fields)`. A field with a default can be added freely; to rename
or remove one, raise the format in `header.py` and migrate the older files.
"""

import json
from dataclasses import fields
from typing import Any

from bakeoff.features.derived import Derived, Formula
from bakeoff.features.encoding import Encoder
from bakeoff.features.feature import Feature
from bakeoff.features.history.recipe import Aggregate, LogOutcome, LogProfile, LogRecipe, Recipe
from bakeoff.features.layout import Layout
from bakeoff.features.made import Arithmetic, Combination
from bakeoff.features.rules import Rules
from bakeoff.models.banding import Bands
from bakeoff.models.baseline import Constant
from bakeoff.models.boosting import Boosted
from bakeoff.models.calibration import Calibration
from bakeoff.models.catboost import CatTrees
from bakeoff.models.effects import Averaged, Contrast, EffectModel, OfRisk, Regressed, Residuals
from bakeoff.models.estimator import Wrapped
from bakeoff.models.fitted import Fitted, Member
from bakeoff.models.forest import Forest
from bakeoff.models.knn import Neighbours
from bakeoff.models.lightgbm import LightTrees
from bakeoff.models.linear import Linear
from bakeoff.models.made_boosting import BoostedOnMade
from bakeoff.models.scorecard import Card, Line
from bakeoff.models.spline import Spline
from bakeoff.models.surfaces import Axis, Surface
from bakeoff.models.svm import Machine
from bakeoff.models.tree import Tree
from bakeoff.policy.policy import Action, Policy
from bakeoff.shipped.profile import Profile
from bakeoff.shipped.reasons import ReasonRules
from bakeoff.tables.free_text import TextScore
from bakeoff.tables.schema import Column, Schema
from bakeoff.tables.target import Target

PREFIX = "bakeoff:"
LABELS = "bakeoff:labels"
PARTS: dict[str, type] = {
    "action": Action,
    "aggregate": Aggregate,
    "arithmetic": Arithmetic,
    "averaged": Averaged,
    "axis": Axis,
    "bands": Bands,
    "boosted": Boosted,
    "boostedonmade": BoostedOnMade,
    "calibration": Calibration,
    "card": Card,
    "cattrees": CatTrees,
    "column": Column,
    "combination": Combination,
    "constant": Constant,
    "contrast": Contrast,
    "derived": Derived,
    "effectmodel": EffectModel,
    "encoder": Encoder,
    "feature": Feature,
    "fitted": Fitted,
    "forest": Forest,
    "formula": Formula,
    "layout": Layout,
    "lighttrees": LightTrees,
    "line": Line,
    "linear": Linear,
    "logoutcome": LogOutcome,
    "logprofile": LogProfile,
    "logrecipe": LogRecipe,
    "machine": Machine,
    "member": Member,
    "neighbours": Neighbours,
    "ofrisk": OfRisk,
    "policy": Policy,
    "profile": Profile,
    "reasonrules": ReasonRules,
    "recipe": Recipe,
    "regressed": Regressed,
    "residuals": Residuals,
    "rules": Rules,
    "schema": Schema,
    "spline": Spline,
    "surface": Surface,
    "target": Target,
    "textscore": TextScore,
    "tree": Tree,
    "wrapped": Wrapped,
}
_NAMES = {kind: name for name, kind in PARTS.items()}


def take_apart(value: Any) -> Any:
    if type(value) in _NAMES:
        content = {field.name: take_apart(getattr(value, field.name)) for field in fields(value)}
        return PREFIX + _NAMES[type(value)], content
    if type(value) is tuple and value and all(type(item) is str for item in value):
        return LABELS, json.dumps(value)  # skops is slow on thousands of separate strings
    if type(value) in (list, tuple):
        return type(value)(map(take_apart, value))
    return value


def put_together(value: Any) -> Any:
    match value:
        case (str(name), str(content)) if name == LABELS:
            return tuple(json.loads(content))
        case (str(name), dict(content)) if name.startswith(PREFIX):
            kind = PARTS[name.removeprefix(PREFIX)]
            return kind(**{key: put_together(item) for key, item in content.items()})
    if type(value) in (list, tuple):
        return type(value)(map(put_together, value))
    return value
