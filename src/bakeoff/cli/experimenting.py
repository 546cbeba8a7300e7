"""`bakeoff experiment`: a table from the decision log, and the settings to train on it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from bakeoff.core.errors import InputError
from bakeoff.core.files import replacing, shown, write_bytes
from bakeoff.features.history.planning import nouns
from bakeoff.features.history.recipe import AS_OF
from bakeoff.features.layout import Layout
from bakeoff.parameters import Parameters
from bakeoff.project.config import as_literal, client_settings
from bakeoff.shipped.experiment import CONTROL, LoggedExperiment, from_log
from bakeoff.shipped.log import Log
from bakeoff.shipped.store import Store
from bakeoff.tables.words import label_key, match_column
from bakeoff.workspace import LOG_FOLDER, MODELS_FOLDER, locked

HEADING = "# Written by `bakeoff experiment`. These settings are laid over the client's own.\n"


def write_experiment(workspace: Path, client: str) -> list[str]:
    """Returns lines to print."""
    settings, folder = client_settings(workspace, client), workspace / "data" / client
    if not settings.monitoring.acted:
        raise InputError("monitoring.acted is false: nobody was acted on, so there is no effect.")
    with locked(folder):
        log = Log(folder / LOG_FOLDER)
        if not (batches := log.batches()):
            raise InputError(f"No batch has been scored for {client}, so nothing was measured.")
        model = Store(folder / MODELS_FOLDER).load(batches[-1].version, settings.shipping.trust)
        found = from_log(log, model.contents.layout, settings.monitoring.outcome_days)
        table, config = (
            folder / "01_raw" / f"logged_experiment.{kind}" for kind in ("parquet", "yml")
        )
        with replacing(table) as scratch:
            found.table.to_parquet(scratch, index=False)
        changes = _changes(found, model.contents.layout, settings)
        changes["data"]["file"] = table.relative_to(workspace).as_posix()
        run = {"run": {"env": client, "params": as_literal(changes)}}
        write_bytes(
            config, (HEADING + yaml.safe_dump(run, allow_unicode=True, sort_keys=False)).encode()
        )
    return [
        *found.notes,
        *(
            f"{name}: {given:,} rows had it, and {spared:,} were its controls."
            for name, (given, spared) in found.actions.items()
        ),
        "An action's effect can be measured only among rows that could have been flagged for it. "
        f"The other {found.unflagged:,} rows are in the table to mark where that ends, and the new "
        "model will give no action to rows like them.",
        f"Table: {shown(table)}",
        f"Train a model of the effect with:\n  kedro run --config {shown(config)}",
    ]


def _changes(found: LoggedExperiment, layout: Layout, settings: Parameters) -> dict[str, Any]:
    """The table has only what the model read, so settings that name other columns are undone."""
    data, known = settings.data, [*found.table.columns, *layout.derived.names]
    of_logs = [word.casefold() for log in settings.history.logs for word in (log, nouns(log)[1])]

    def present(names: Iterable[str]) -> list[str]:
        return [
            n for n in names if match_column(n, known) or any(w in n.casefold() for w in of_logs)
        ]

    def without(names: Iterable[str], kept: Iterable[str]) -> dict[str, None]:
        return dict.fromkeys(name for name in names if name not in kept)

    unset = ("sheet", "header_row", "encoding", "weight", "event_rate", "incumbent")
    shown = {label_key(value) for column in layout.schema.columns for value in column.labels}
    values_labelled = [key for key in data.labels if label_key(key) in shown]
    dated = [AS_OF] if layout.history else []
    return {
        "data": dict.fromkeys(unset)
        | {
            "target": layout.target.name,
            "positive": [layout.target.events[0]],
            "ignore": [],
            "id": layout.id,
            "group": layout.group if layout.group in found.table else layout.id,
            "time": next(iter(dated), None),
            "treatment": found.treatment,
            "control": CONTROL,
            "block": found.block,
            "exclude": [*present(data.exclude), *dated],
            "keep": present(data.keep),
            "protected": [],
            "incumbent_acts": [],
            "monotone": without(data.monotone, present(data.monotone)),
            "special": without(data.special, present(data.special)),
            "labels": without(data.labels, [*present(data.labels), *values_labelled]),
            "derived": without(data.derived, layout.derived.names),
            "types": without(data.types, present(data.types)),
        },
        "history": {"outcome": None}
        | ({} if layout.history else {"logs": without(settings.history.logs, ())}),
        "split": {"test_column": found.part, "test_value": ["test"]},
        "selection": {
            "rubric": None,
            "max_latency_ms": None,
            "prefer": "simplest",
            "exportable": False,
        },
        "economics": {"actions": without(settings.economics.actions, found.actions)},
        "shipping": {
            "refit_on_all_rows": False,
            "never_reasons": present(settings.shipping.never_reasons),
        },
        "report": {"segments": present(settings.report.segments)},
    }
