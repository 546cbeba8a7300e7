"""Putting the model together, proving its file, and settling what becomes of it.

Nothing here changes the client's models: the run publishes at its end, with its report.
"""

import io
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from bakeoff.core.digests import digest
from bakeoff.core.errors import InputError
from bakeoff.core.files import as_json, plain
from bakeoff.engine.fits import refit
from bakeoff.engine.problem import Problem
from bakeoff.engine.runner import Engine, Job
from bakeoff.models.effects import EffectModel
from bakeoff.models.fitted import Fitted
from bakeoff.parameters import STUDY_SECTIONS, Compute, Parameters, Shipping
from bakeoff.pipelines.handoffs import (
    Decision,
    Development,
    OpenedRows,
    Release,
    Results,
    Shortlist,
)
from bakeoff.pipelines.release.challenge import challenge_live
from bakeoff.pipelines.release.proof import Expected, kept_already, proven_file
from bakeoff.pipelines.release.reasons import reason_rules
from bakeoff.shipped.ledger import LOOK
from bakeoff.shipped.model import Contents
from bakeoff.shipped.profile import Profile, profile
from bakeoff.shipped.provenance import CrossValidated, Provenance, installed_libraries
from bakeoff.shipped.store import MODEL, TRAINED_ON, TRUST, Store

LEADING_ROWS = 100  # on which the leading features are found
LEADING_SHARE = 0.1  # of the foremost one's weight


@dataclass(frozen=True)
class FinalFit:
    fitted: Fitted
    on_all_rows: bool
    trained_on: dict[str, np.ndarray]  # its training rows' fingerprints
    expected: Expected
    score_profile: Profile  # of the tested risks, for monitoring


@dataclass(frozen=True)
class Assembled:
    contents: Contents
    expected: Expected
    files: dict[str, bytes]  # that go with the model in its version's folder
    is_held: bool  # the audit has questions, so the client's models stay as they are


def choose_final_fit(
    shortlist: Shortlist,
    development: Development,
    opened: OpenedRows,
    shipping: Shipping,
    compute: Compute,
    cache: Path | None,
) -> FinalFit:
    """The champion as tested or, if asked, its settings and calibration fitted on all rows."""
    winner, test = shortlist.winner, opened.sealed
    scores = profile(opened.risk, weights=test.rows.weights)
    if not (shipping.refit_on_all_rows and shortlist.has_model):
        expected = Expected.of(test.cells, opened.risk, opened.effects)
        return FinalFit(winner.fitted, False, development.fingerprints, expected, scores)

    X, rows = np.vstack([development.X, opened.X]), development.rows.followed_by(test.rows)
    levels = development.layout.levels[winner.fitted.positions]
    engine = Engine(
        Problem(
            winner.fitted.seen(X),
            rows,
            levels,
            rules=development.layout.rules.take(winner.fitted.positions),
        ),
        compute,
        cache,
    )
    jobs = [Job(refit, candidate, (setting,)) for candidate, setting in winner.recipes]
    refits = engine.run(jobs, "Refit on all rows")
    if errors := [cause for each in refits for cause in each.errors.values()]:
        raise InputError(
            f"The refit on all rows failed ({errors[0]}). Turn off shipping.refit_on_all_rows."
        )
    members = zip(winner.fitted.members, refits, strict=True)
    refitted = tuple(replace(member, predictor=each.predictor) for member, each in members)
    fitted = replace(winner.fitted, encoder=refits[0].encoder, members=refitted)
    trained_on = {
        kind: np.append(hashes, opened.fingerprints[kind])
        for kind, hashes in development.fingerprints.items()
    }
    return FinalFit(
        fitted, True, trained_on, Expected.of(test.cells, fitted.risk(opened.X)), scores
    )


def assemble_model(
    final: FinalFit,
    shortlist: Shortlist,
    decision: Decision,
    results: Results,
    development: Development,
    parameters: dict[str, Any],
) -> Assembled:
    winner, layout = shortlist.winner, development.layout
    policy = decision.policies.get(shortlist.champion)
    checked = Parameters.of(parameters)
    settings = plain(checked.model_dump(include=set(STUDY_SECTIONS)))
    reasons = reason_rules(development, winner.fitted, checked.shipping)
    checksum = development.data_checksum
    provenance = Provenance(
        champion=shortlist.champion,
        members=plain({candidate.name: setting for candidate, setting in winner.recipes}),
        calibration=winner.fitted.calibration.method,
        trained_on="all rows" if final.on_all_rows else "development rows",
        holds_training_rows=winner.holds_rows,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        data_checksum=checksum,
        settings=_without_folders(settings),
        libraries=installed_libraries(),
        cross_validation=CrossValidated(
            *shortlist.leaderboard.loc[shortlist.champion, list(CrossValidated._fields)]
        ),
        test=results.of(shortlist.champion),
        encoding=development.encoding,
        event_rate=_event_rate(development, shortlist),
        fingerprint=digest(
            winner.fingerprint, policy, layout, checksum, final.on_all_rows, reasons
        ),
    )
    profiles = _profiles(development, final.fitted, winner.effect)
    hashes = io.BytesIO()
    np.savez(hashes, allow_pickle=False, **final.trained_on)
    files = {
        "parameters.yml": yaml.safe_dump(settings, allow_unicode=True, sort_keys=False).encode(),
        TRAINED_ON: hashes.getvalue(),
        LOOK: as_json(results.look),
    }
    contents = Contents(
        layout,
        final.fitted,
        policy,
        profiles,
        final.score_profile,
        provenance,
        winner.effect,
        reasons,
    )
    return Assembled(contents, final.expected, files, bool(development.held))


def plan_release(
    assembled: Assembled,
    opened: OpenedRows,
    decision: Decision,
    shipping: Shipping,
    models: Path | None,
) -> Release:
    """Give the model its version. With no folder of `models`, it is the first."""
    contents, store = assembled.contents, Store(models) if models else None
    about = contents.provenance
    if assembled.is_held:
        return Release(about, store.live() if store else None, {})
    if about.champion == "baseline":
        return Release(about, store.live_after(None) if store else None, {})

    if store and (kept := kept_already(store, about, assembled.expected, shipping.trust)):
        about = replace(about, version=kept.version, created=kept.created)
    else:
        about = replace(about, version=store.next_number() if store else 1)
    model_file, trust = proven_file(replace(contents, provenance=about), assembled.expected)
    files = assembled.files | {MODEL: model_file} | ({TRUST: as_json(trust)} if trust else {})

    live = store.live_after(about.version) if store else about.version
    against_live = None
    if store and live and live != about.version:
        against_live = challenge_live(store, live, shipping.trust, opened, decision, contents)
    return Release(about, live, files, tuple(trust), against_live)


def _event_rate(development: Development, shortlist: Shortlist) -> float:
    """If nobody acts."""
    if shortlist.observed is None:
        return development.rows.event_rate
    return float(
        np.average(shortlist.observed[0], weights=development.rows.take(shortlist.held_out).weights)
    )


def _without_folders(settings: dict[str, Any]) -> dict[str, Any]:
    """The model file travels, so it names no folder."""
    settings = deepcopy(settings)
    for table in (settings["data"], *settings["history"]["logs"].values()):
        table["file"] = table["file"] and Path(table["file"]).name
    template = settings["report"]["template"]
    settings["report"]["template"] = template and Path(template).name
    return settings


def _profiles(
    development: Development, fitted: Fitted, effect: EffectModel | None
) -> tuple[Profile, ...]:
    X, some = development.X, development.X[development.rows.typical(LEADING_ROWS)]
    parts = [fitted.contributions(some)]
    if effect:
        parts += [effect.contributions(some, fitted, arm) for arm in range(len(effect.arms))]
    weights = np.array([each.std(axis=0) for each in parts])
    is_leading = (weights > LEADING_SHARE * weights.max(axis=1, keepdims=True)).any(axis=0)
    return tuple(
        replace(
            profile(values, levels, development.rows.weights),
            is_leading=bool(leads),
        )
        for values, levels, leads in zip(X.T, development.layout.levels, is_leading, strict=True)
    )
