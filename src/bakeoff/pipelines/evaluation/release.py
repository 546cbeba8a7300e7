"""Putting together the model that ships, and its provenance."""

import platform
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost

import bakeoff
from bakeoff.engine.cache import digest
from bakeoff.engine.fits import Problem, refit
from bakeoff.engine.runner import Engine, Job
from bakeoff.errors import InputError
from bakeoff.files import plain
from bakeoff.handoffs import Decision, Development, Finalist, Findings, Results, Shortlist
from bakeoff.models.fitted import Fitted
from bakeoff.parameters import Compute, Parameters
from bakeoff.shipped.model import Contents
from bakeoff.shipped.profile import profile
from bakeoff.splits import Strata


def refit_on_all_rows(
    finalist: Finalist,
    development: Development,
    X: np.ndarray,
    test: Strata,
    compute: Compute,
    cache: Path | None,
) -> Fitted:
    """The champion's settings, weights and calibration, on development and test rows together."""
    known = development.strata.groups
    groups = None if known is None or test.groups is None else np.append(known, test.groups)
    strata = Strata(np.append(development.y, test.y), groups)
    engine = Engine(
        Problem(np.vstack([development.X, X]), strata, development.layout.levels), compute, cache
    )
    jobs = [Job(refit, candidate, (setting,)) for candidate, setting in finalist.recipes]
    refits = engine.run(jobs, "Refit on all rows")
    if errors := [cause for each in refits for cause in each.errors.values()]:
        raise InputError(
            f"The refit on all rows failed ({errors[0]}). Turn off shipping.refit_on_all_rows."
        )
    members = zip(finalist.fitted.members, refits, strict=True)
    refitted = tuple(replace(member, predictor=each.predictor) for member, each in members)
    return replace(finalist.fitted, encoder=refits[0].encoder, members=refitted)


def assemble(
    shortlist: Shortlist,
    decision: Decision,
    results: Results,
    development: Development,
    findings: Findings,
    board: pd.DataFrame,
    parameters: Parameters,
) -> Contents:
    winner, layout = shortlist.winner, development.layout
    policy = decision.policies.get(shortlist.champion)
    cv = board.set_index("candidate").loc[shortlist.champion]
    test = {
        figure: found._asdict()
        for (name, figure), found in results.figures.items()
        if name == shortlist.champion
    }
    settings = parameters.model_dump(include={"data", "split", "selection", "economics", "report"})
    settings["data"]["file"] = parameters.data.file and Path(parameters.data.file).name
    provenance: dict[str, Any] = {
        "champion": shortlist.champion,
        "members": {candidate.name: setting for candidate, setting in winner.recipes},
        "calibration": winner.fitted.calibration.method,
        "trained_on": "all rows" if results.on_all_rows else "development rows",
        "holds_training_rows": winner.holds_rows,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "data_checksum": findings.checksum,
        "settings": settings,
        "libraries": {
            "python": platform.python_version(),
            "bakeoff": bakeoff.__version__,
            "xgboost": xgboost.__version__,
            **{
                name: version(name)
                for name in ("numpy", "pandas", "scikit-learn", "scipy", "skops")
            },
        },
        "cross_validation": {key: cv[key] for key in ("metric", "mean", "std")},
        "test": test,
        "fingerprint": digest(
            winner.fingerprint, policy, layout, findings.checksum, bool(results.on_all_rows)
        ),
    }
    return Contents(
        layout,
        results.on_all_rows[0] if results.on_all_rows else winner.fitted,
        policy,
        tuple(
            profile(values, levels)
            for values, levels in zip(development.X.T, layout.levels, strict=True)
        ),
        results.score_profile,
        plain(provenance),
    )
