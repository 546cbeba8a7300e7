"""The whole query: from a typed table to the id, the probability and the expected gain."""

from dataclasses import dataclass

import numpy as np
import sqlglot
from sqlglot import exp

from bakeoff.core.errors import InputError, listed, suggestion
from bakeoff.models.calibration import Calibration
from bakeoff.models.scorecard import Card
from bakeoff.parameters import AMOUNTS
from bakeoff.policy.policy import Policy
from bakeoff.shipped.model import Contents
from bakeoff.shipped.sql import members
from bakeoff.shipped.sql.columns import TABLE, Columns
from bakeoff.shipped.sql.terms import (
    Stages,
    Term,
    call,
    case,
    clipped,
    double,
    is_null,
    number,
    over,
    times,
    total,
    whole,
)
from bakeoff.tables.words import find_column, match_column

FAR = 40  # log-odds; beyond them some databases refuse to compute a risk
MERGING = ("sqlite", "postgres")  # these merge subqueries, and would work a term out at every use


@dataclass(frozen=True)
class Target:
    dialect: str
    table: str
    id: str | None = None  # in place of the model's own
    percent: str = "fractions"  # or "points": how the table holds a percentage that has no sign


def check_exportable(contents: Contents) -> None:
    layout = contents.layout
    if contents.effect:
        raise InputError(
            "A model of the effect cannot be written as SQL. Score with the pipeline, and write "
            "its actions to the warehouse."
        )
    if layout.history.names:
        raise InputError(
            "The model takes features from logs, which one SELECT over a table cannot see. Score "
            "with the pipeline and write its actions to the warehouse, or train on a table that "
            "holds those features as columns."
        )
    if texts := [each.name for each in layout.features if each.is_text]:
        raise InputError(
            f"The model reads the free text in {listed(texts)}, which SQL cannot. List that in "
            "data.exclude, and train again."
        )
    if others := [
        each.name for each in contents.fitted.members if not members.can_write(each.predictor)
    ]:
        raise InputError(
            f"The champion rests on {listed(others)}, which cannot be written as SQL. Set "
            "selection.exportable to true and train again: then the champion is a logistic, "
            "spline, scorecard, tree, forest or XGBoost model, or a blend of those."
        )


def columns_read(contents: Contents) -> list[str]:
    """Those that the table has to have, besides the id."""
    layout = contents.layout
    read = {name for k in contents.fitted.read for name in layout.features[k].columns}
    if contents.policy:
        read |= {
            match_column(name, layout.schema.names) or name for name in contents.policy.columns
        }
    return layout.own([name for name in layout.schema.names if name in read])


def write_query(contents: Contents, target: Target) -> str:
    check_exportable(contents)
    layout, fitted = contents.layout, contents.fitted
    dialect, stages = _dialect(target.dialect), Stages()
    columns = Columns(layout, stages, dialect, target.percent)
    features = {
        place: columns.feature(layout.features[k])
        for place, k in enumerate(fitted.positions)
        if k in fitted.read
    }
    views = members.Views(fitted.encoder, features, stages)
    parts = [times(each.weight, members.scores(each.predictor, views)) for each in fitted.members]
    score = stages.name(double(total([number(fitted.intercept), *parts])))
    odds = call(
        "exp", exp.Neg(this=exp.paren(clipped(_calibrated(score, fitted.calibration), -FAR, FAR)))
    )
    risk = stages.name(over(number(1), number(1) + odds))

    found: dict[str, Term] = {"probability": risk}
    if len(fitted.members) == 1 and isinstance(card := fitted.members[0].predictor, Card):
        found["score"] = stages.name(members.points(card, views))
    if contents.policy:
        found["expected_gain"] = _best_gain(
            contents.policy, risk, columns, stages, layout.schema.names
        )
    if columns.faults:
        faults = stages.name(case([(fault, whole(1)) for fault in columns.faults], whole(0)))
        found = {name: case([(faults.eq(0), term)]) for name, term in found.items()}
    id_ = target.id or layout.id
    row = columns.own(id_) if id_ else exp.Window(this=exp.RowNumber(), order=None)
    query = stages.select(
        {id_ or "row": stages.name(row), **found}, _table(target.table), fenced=dialect in MERGING
    )
    try:
        return (
            query.sql(dialect, copy=False, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE)
            + "\n"
        )
    except sqlglot.errors.UnsupportedError as error:
        raise InputError(f"sqlglot cannot write this model for {dialect}: {error}") from error


def _dialect(name: str) -> str:
    known = sorted(each.value for each in sqlglot.Dialects if each.value)
    name = {"postgresql": "postgres", "mssql": "tsql"}.get(name.lower(), name.lower())
    if name not in known:
        hint = suggestion(name, known) or f" There are {listed(known, 40)}."
        raise InputError(f"There is no dialect '{name}'.{hint}")
    return name


def _table(name: str) -> exp.Table:
    """Dots part a schema from its table. Plain words stay bare, so that their case is free."""
    parts = [exp.to_identifier(each) for each in name.split(".")]
    if len(parts) > 3 or not all(each.name for each in parts):
        raise InputError(
            f"--table is '{name}'. Write TABLE, SCHEMA.TABLE or DATABASE.SCHEMA.TABLE."
        )
    for part in parts:
        if part.name.upper() in sqlglot.Tokenizer.KEYWORDS:
            part.set("quoted", True)
    named = dict(zip(("this", "db", "catalog"), reversed(parts), strict=False))
    return exp.Table(**named, alias=exp.TableAlias(this=exp.to_identifier(TABLE)))


def _calibrated(score: Term, calibration: Calibration) -> Term:
    if calibration.method == "none":
        return score
    lows, highs = np.append(-np.inf, calibration.knots), np.append(calibration.knots, np.inf)
    ramps = [
        times(slope, clipped(score.copy(), low, high) - number(start))
        for slope, low, high, start in zip(
            calibration.slopes, lows, highs, np.append(0, calibration.knots), strict=True
        )
    ]
    return total([number(calibration.intercept), *ramps])


def _best_gain(
    policy: Policy, risk: Term, columns: Columns, stages: Stages, names: list[str]
) -> Term:
    """NULL where an amount cannot be used."""

    def amount(name: str, term: float | str) -> Term:
        if not isinstance(term, str):
            return number(term)
        value = columns.typed(find_column(term, names, name))
        return case(
            [(value.between(number(0), number(1 if name == "success_rate" else 1e308)), value)]
        )

    best: Term | None = None
    for action in policy.actions:
        stake, rate, cost, in_vain = (amount(k, (policy.terms | action.terms)[k]) for k in AMOUNTS)
        gain = exp.paren(risk * rate * stake - cost - exp.paren(number(1) - risk) * in_vain)
        best = (
            gain
            if best is None
            else stages.name(case([(exp.or_(gain > best, is_null(best)), gain)], best))
        )
    assert best is not None
    return best
