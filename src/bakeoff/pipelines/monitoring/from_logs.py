"""Reading the outcomes of logged batches from the client's own log."""

from collections.abc import Mapping

import pandas as pd

from bakeoff.core.digests import digest
from bakeoff.features.history import snapshots
from bakeoff.features.history.applying import open_log
from bakeoff.features.history.checks import check_is_whole, check_keys_go_on
from bakeoff.features.history.extent import day_of
from bakeoff.features.history.lines import about_log, database
from bakeoff.features.history.recipe import Recipe
from bakeoff.features.history.sources import LogSource
from bakeoff.features.history.tallies import RECENT
from bakeoff.parameters import Monitoring, Scoring
from bakeoff.shipped.log import Log, Outcomes
from bakeoff.tables.conventions import Told
from bakeoff.tables.dates import DAY, seconds_of


def outcomes_in_log(
    recipes: Mapping[int, Recipe],
    sources: Mapping[str, LogSource],
    log: Log,
    settings: Monitoring,
    scoring: Scoring,
) -> tuple[Outcomes, list[str]]:
    """Those that are new, of every batch whose horizon has ended. `recipes` are by version."""
    recipe, known = recipes[max(recipes)].only([]), log.outcomes()
    assert recipe.outcome is not None
    name, parts, notes = recipe.outcome.log, [], []
    with database() as connection:
        lines = open_log(connection, 0, recipe[name], sources, Told(day_first=scoring.day_first))
        end = snapshots.complete_until(
            lines, seconds_of(settings.date) if settings.date else float("inf")
        )
        for batch in log.batches():
            # Each batch is held to the event that its own version predicted.
            outcome = recipes[batch.version].outcome if batch.version in recipes else None
            if (
                outcome is None
                or outcome.log != name
                or (rows := log.rows(batch, ["id", "key"])) is None
            ):
                continue
            start = seconds_of(batch.date)
            if (ripe := start + outcome.within_days * DAY) > end:
                if batch.key not in known:
                    day = day_of(ripe - DAY + lines.recipe.delay_days * DAY)
                    notes.append(
                        f"The outcomes of {batch.name} are known once '{name}' runs to {day}."
                    )
                continue
            if lines.extent.start > start + lines.extent.quiet / 2:
                if batch.key not in known:
                    notes.append(f"'{name}' starts too late for the outcomes of {batch.name}.")
                continue
            with about_log(name):
                check_is_whole(lines, ripe)
                check_keys_go_on(lines, min(start + RECENT, end))
            found = snapshots.outcomes_of(lines, outcome, rows["id"].to_numpy(), start)
            rows = rows[["key"]].assign(outcome=found.astype(float), batch=batch.key, assumed=False)
            if batch.key in known:
                rows = rows[
                    rows["outcome"] != rows["key"].map(known[batch.key].set_index("key")["outcome"])
                ]
            if len(rows):
                parts.append(rows)
                notes.append(f"{len(rows):,} outcomes of {batch.name} are read from '{name}'.")
    if not parts:
        return Outcomes("", pd.DataFrame()), notes
    rows = pd.concat(parts)
    key = digest(rows["key"].to_numpy(), rows["outcome"].to_numpy())[:16]
    return Outcomes(key, rows, day_of(end)), notes
