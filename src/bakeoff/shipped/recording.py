"""Scoring a batch for the log. The first decision on a row stands, unless the user replaces it."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from bakeoff.core.digests import digest, hash_rows
from bakeoff.core.errors import InputError
from bakeoff.parameters import AMOUNTS, Scoring
from bakeoff.policy.allocation import within
from bakeoff.policy.amounts import Amounts
from bakeoff.shipped.entries import entry_of
from bakeoff.shipped.log import INPUT, TOOK_PART, Batch, Decisions, Log, row_keys
from bakeoff.shipped.model import NOBODY, Model, Scored
from bakeoff.shipped.store import Store

SAME_ROWS = 0.9  # of a batch's rows, with the ids and risks of a logged one
SAME_ROWS_LATER = 0.995  # the same, where the user gives it another date
BY_CHANCE = 0.001  # that a batch of other rows would match as well
RISK_DIGITS = 7
READING = {"allow_empty", "decimal", "day_first", "percent", "zone"}


@dataclass(frozen=True)
class Recorded:
    entry: Decisions
    scored: Scored
    notes: list[str]


@dataclass(frozen=True)
class _Earlier:
    batch: Batch
    rows: pd.DataFrame
    positions: np.ndarray  # of each new row among its rows, or -1


def score_for_log(
    model: Model,
    table: pd.DataFrame,
    scoring: Scoring,
    log: Log,
    store: Store,
    rest_days: int | None = None,
) -> Recorded:
    """`rest_days` takes the place of the model's own."""
    day, reading = scoring.date or date.today().isoformat(), scoring.model_dump(include=READING)
    batches = log.batches()
    controls = flagged_in(log, batches, ["control"]) if scoring.control_share else NOBODY
    if rest_days is None and model.policy:
        rest_days = model.policy.rest_days
    if rest_days and not (model.contents.layout.id or model.contents.layout.group):
        raise InputError("economics.rest_days needs to know who a row is. Set data.id and retrain.")

    def decide(day: str, others: list[Batch]) -> tuple[Scored, Decisions]:
        resting = resting_on(log, others, day, rest_days, scoring)
        scored = model.assess(
            table,
            control_share=scoring.control_share,
            controls=controls,
            resting=resting,
            date=day,
            **reading,
        )
        return scored, entry_of(model, table, scored, day, scoring)

    scored, entry = decide(day, batches)
    store.mark_in_use()
    if scoring.again == "new":
        key = digest(entry.batch.key, len(batches))[:16]
        return Recorded(Decisions(replace(entry.batch, key=key), entry.rows), scored, [])
    earlier = _find_earlier(model, table, entry, scoring, log, batches, store)
    first = earlier.batch if earlier else _corrected(model, entry, log, batches)
    if first is None:
        notes = ["No logged batch is like this one, so it replaces none."]
        return Recorded(entry, scored, notes if scoring.again == "replace" else [])
    if earlier is None and scoring.again == "keep":
        note = f"{first.name} has the same ids with other values."
        if rest_days:  # logged beside it, they would rest from a list that is to be thrown away
            raise InputError(
                f"{note} If this corrects it, set scoring.again to replace; if not, to new."
            )
        return Recorded(entry, scored, [f"{note} This is logged as a further batch."])
    if rest_days:  # nobody rests from this very batch
        others = [batch for batch in batches if batch.key != first.key]
        scored, entry = decide(scoring.date or first.date, others)
    if scoring.again == "replace":
        batch = replace(
            entry.batch, key=first.key, date=scoring.date or first.date, role="replaces"
        )
        return Recorded(
            Decisions(batch, entry.rows),
            scored,
            [f"These decisions replace those of {first.name}."],
        )

    assert earlier is not None
    is_new = earlier.positions < 0
    role = "adds"
    if model.contents.layout.id is None and _is_reordered(earlier.positions):
        role, is_new = "reorders", np.zeros_like(is_new)
    is_added = is_new & ~entry.rows["key"].isin(earlier.rows["key"]).to_numpy()
    added = _within_limits(
        model, earlier.rows, entry.rows.iloc[scored.order[is_added[scored.order]]]
    ).sort_index()
    if first.version != model.version:
        added = added.drop(columns=added.filter(regex=f"^(band_|{INPUT}|{TOOK_PART})").columns)
    note = (
        f"This is {first.name} again, so its first decisions stand"
        + (f", and {len(added):,} new rows are added to it" if len(added) else "")
        + ". To decide afresh, set scoring.again to replace; if it is a later batch, to new."
    )
    batch = replace(entry.batch, key=first.key, date=first.date, rows=len(added), role=role)
    return Recorded(Decisions(batch, added), _as_logged(model, scored, earlier, added), [note])


def _corrected(model: Model, entry: Decisions, log: Log, batches: list[Batch]) -> Batch | None:
    """The latest batch of the same day with nearly the same ids, whatever their values were."""
    if not model.contents.layout.id:
        return None
    for batch in reversed(batches):
        if batch.date != entry.batch.date or batch.was_served:
            continue
        if (rows := log.rows(batch, ["id"])) is None:
            continue
        shared = entry.rows["id"].isin(rows["id"]).sum()
        if shared >= SAME_ROWS * max(len(rows), len(entry.rows)):
            return batch
    return None


def flagged_in(log: Log, batches: list[Batch], marks: list[str]) -> np.ndarray:
    """The hashes of all who have one of those `marks` in one of the batches."""
    found = [NOBODY]
    for batch in batches:
        if (rows := log.rows(batch, ["id", "person", *marks])) is not None:
            is_marked = rows.filter(marks).fillna(0).eq(1).any(axis=1)
            found.append(rows.get("person", rows["id"])[is_marked].to_numpy())
    return np.concatenate(found)


def _days_apart(one: str, other: str) -> int:
    return abs((date.fromisoformat(one) - date.fromisoformat(other)).days)


def _action_names(model: Model, rows: pd.DataFrame) -> pd.Series:
    """Of the logged rows that were acted on. A log of format 1 names none."""
    names = rows.get("action", pd.Series(next(iter(model.action_names), ""), index=rows.index))
    return names.where(rows["act"].fillna(0) == 1, "")


def _within_limits(model: Model, first: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Rows that come late, best first, get only what the batch's first decisions left over."""
    if model.policy is None or not len(added):
        return added
    both = pd.concat([first, added], ignore_index=True)
    names = pd.concat([_action_names(model, rows) for rows in (first, added)])
    choice = pd.Index(model.action_names).get_indexer(names) + 1
    costs = np.tile(both["action_cost"], (len(model.action_names), 1))
    fits = within(model.policy.limits(Amounts(0, 0, costs, 0), len(both)), choice)[len(first) :]
    added = added.copy()
    added.loc[~fits, added.columns.intersection(["act", "control"])] = 0
    added.loc[~fits, "action"] = ""
    return added


def _find_earlier(
    model: Model,
    table: pd.DataFrame,
    entry: Decisions,
    scoring: Scoring,
    log: Log,
    batches: list[Batch],
    store: Store,
) -> _Earlier | None:
    """The logged batch in which nearly all of these rows have the same ids and the same risks."""
    ids, has_ids = entry.rows["id"], model.contents.layout.id is not None
    reading = scoring.model_dump(include=READING)
    models = {model.version: model}
    risks: dict[tuple[int, str], np.ndarray] = {}

    def risks_by(batch: Batch) -> np.ndarray:
        """As that batch's own version would score these rows on its day."""
        own = models[batch.version] = models.get(batch.version) or store.load(batch.version, ())
        has_ages = any(feature.part == "age" for feature in own.contents.layout.features)
        if own is model and not has_ages:
            return entry.rows["probability"].to_numpy()
        when = (batch.version, batch.date if has_ages else "")
        if when not in risks:
            risks[when] = own.predict_proba(table, date=batch.date, **reading)[:, 1]
        return risks[when]

    for batch in (each for each in batches if not each.was_served):
        is_later = scoring.date not in (None, batch.date)
        needed = (SAME_ROWS_LATER if is_later else SAME_ROWS) * len(ids)
        needed = max(min(needed, len(ids) - 2), SAME_ROWS * len(ids))
        if batch.rows < needed:
            continue
        rows = log.rows(batch, ["key", "id", "probability", "act", "action", "control", *AMOUNTS])
        if rows is None or (has_ids and ids.isin(rows["id"]).sum() < needed):
            continue
        try:
            risk = risks_by(batch)
        except InputError:  # that version cannot score these columns, so they are another batch
            continue
        marks = _marks(ids, risk, has_ids)
        logged = _marks(rows["id"], rows["probability"], has_ids)
        positions = _positions(marks, logged)
        if np.count_nonzero(positions >= 0) < needed:
            continue
        if has_ids:
            # A corrected row has another risk, and is known by its id.
            positions = _with_the_rest(positions, ids.to_numpy(), rows["id"].to_numpy())
            return _Earlier(batch, rows, positions)
        if _is_beyond_chance(marks, logged, needed):
            if _is_reordered(positions) and (whole := log.rows(batch)) is not None:
                # Many rows may have one risk, and each has to find its own decision.
                exact = _positions_by_details(entry.rows, marks, whole, logged)
                positions = _with_the_rest(exact, marks, logged)
            return _Earlier(batch, rows, positions)
    return None


def _marks(ids: pd.Series, risk: np.ndarray | pd.Series, has_ids: bool) -> np.ndarray:
    marks = hash_rows([np.asarray(risk).round(RISK_DIGITS)])
    return marks ^ ids.to_numpy() if has_ids else marks


def _positions_by_details(
    rows: pd.DataFrame, marks: np.ndarray, among: pd.DataFrame, logged: np.ndarray
) -> np.ndarray:
    """Of rows that agree in their `marks`, and also in their amounts and bands."""
    names = [name for name in rows if name in among and name.startswith(("band_", *AMOUNTS))]
    if not names:
        return _positions(marks, logged)
    own, theirs = (hash_rows(list(each[names].to_numpy(dtype=float).T)) for each in (rows, among))
    return _positions(marks ^ own, logged ^ theirs)


def _is_beyond_chance(marks: np.ndarray, logged: np.ndarray, needed: float) -> bool:
    """Whether equal risks show, with no ids, that the rows are the same.

    A tree, or a model of a few categories, has so few risks that any two batches share them. Then
    the rows have to stand in the same places, or have each risk exactly as often.
    """
    if np.array_equal(np.sort(marks), np.sort(logged)):
        return True
    counts, both = np.unique(logged, return_counts=True)[1], min(len(marks), len(logged))
    # Another row has one of these risks about as often as the logged rows share theirs.
    chance_anywhere = counts[counts > 1].sum() / len(logged)
    chance_in_place = np.sum((counts / len(logged)) ** 2)
    anywhere = np.count_nonzero(np.isin(marks, logged))
    in_place = np.count_nonzero(marks[:both] == logged[:both])
    # `bdtrc` is the binomial chance of more than so many.
    if bdtrc(anywhere - 1, len(marks), chance_anywhere) < BY_CHANCE:
        return True
    return bool(in_place >= needed and bdtrc(in_place - 1, both, chance_in_place) < BY_CHANCE)


def _is_reordered(positions: np.ndarray) -> bool:
    return bool((positions != np.arange(len(positions)))[positions >= 0].any())


def _with_the_rest(positions: np.ndarray, marks: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The rows that have no position yet are sought by these `marks`, among those left over."""
    left, free = positions < 0, np.setdiff1d(np.arange(len(among)), positions)
    completed = positions.copy()
    completed[left] = np.append(free, -1)[_positions(marks[left], among[free])]
    return completed


def _positions(marks: np.ndarray, among: np.ndarray) -> np.ndarray:
    return pd.Index(row_keys(among)).get_indexer(row_keys(marks))


def _as_logged(model: Model, scored: Scored, earlier: _Earlier, added: pd.DataFrame) -> Scored:
    """The actions, with the decisions that the log has for them."""
    actions = scored.actions.set_axis(scored.order)
    known = np.flatnonzero(earlier.positions >= 0)
    if "control" in earlier.rows and "control" not in actions:
        actions.insert(actions.columns.get_loc("action") + 1, "control", 0)
    for rows in (earlier.rows.iloc[earlier.positions[known]].set_axis(known), added):
        if model.policy is None or rows["act"].hasnans:
            continue
        names = _action_names(model, rows)
        other = rows[(names != "") & (names != actions.loc[rows.index, "action"])]
        amounts = Amounts(*(other[name] for name in AMOUNTS))
        actions.loc[other.index, "expected_gain"] = amounts.gain(other["probability"])
        actions.loc[rows.index, "action"] = names
        for name in actions.columns.intersection(["act", "control"]):
            actions.loc[rows.index, name] = rows.get(name, 0)
    return replace(scored, actions=actions.reset_index(drop=True))


def resting_in(model: Model, log: Log, scoring: Scoring) -> np.ndarray:
    """For a batch that is not logged: all who rest by the model's own `rest_days`."""
    if not (model.policy and model.policy.rest_days):
        return NOBODY
    day = scoring.date or date.today().isoformat()
    return resting_on(log, log.batches(), day, model.policy.rest_days, scoring)


def resting_on(
    log: Log, batches: list[Batch], day: str, rest_days: int | None, scoring: Scoring
) -> np.ndarray:
    """Controls rest too, or they would no longer be like those who are acted on."""
    if not rest_days:
        return NOBODY
    lately = [batch for batch in batches if _days_apart(batch.date, day) < rest_days]
    return flagged_in(log, lately, ["act", "control"] if scoring.control_share else ["act"])
