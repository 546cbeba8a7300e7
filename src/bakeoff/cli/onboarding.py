"""`bakeoff new`: audit a client's file and write its configuration."""

import filecmp
import json
import re
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.core.files import replacing, write_bytes
from bakeoff.core.pages import render
from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import Parameters
from bakeoff.pipelines.data_engineering import nodes
from bakeoff.tables.read import read_table
from bakeoff.tables.words import name_key
from bakeoff.workspace import MODELS_FOLDER, check_name, check_up_to_date


def create_client(
    workspace: Path, client: str, file: Path | None, parameters: Parameters
) -> list[str]:
    """Returns the audit, as lines to print. Nothing is written unless the file passes."""
    check_name(client)
    check_up_to_date(workspace / "conf")
    conf, folder = workspace / "conf" / client, workspace / "data" / client
    if conf.exists() or (folder / MODELS_FOLDER).exists():
        raise InputError(
            f"The client '{client}' exists already, and is never overwritten. Choose another name, "
            f"or edit conf/{client}/parameters.yml."
        )
    data, history, raw = parameters.data, parameters.history, pd.DataFrame()
    if file:
        raw = read_table(
            file,
            sheet=data.sheet,
            encoding=data.encoding,
            header_row=data.header_row,
            wanted=[data.target],
        )
    logs = {name: LogSource.of(log) for name, log in history.logs.items()}
    joined, recipe = nodes.join_logs(raw, logs, data, history)
    table = nodes.type_columns(joined, data, history, recipe=recipe)
    rows, _, findings = nodes.seal_test_rows(
        table, data, parameters.split, parameters.economics, parameters.report
    )
    audit = nodes.audit_table(rows)
    if rows.experiment:
        nodes.build_features(rows, audit, parameters.economics)  # which checks the draw

    files = [*filter(None, [file]), *(Path(log.file) for log in history.logs.values())]
    copies = {
        each: copy.relative_to(workspace).as_posix()
        for each, copy in _copied(files, folder).items()
    }
    told = data.model_dump(mode="json", exclude_defaults=True)
    of_history = history.model_dump(mode="json", exclude_defaults=True)
    for log in of_history.get("logs", {}).values():
        log["file"] = copies[Path(log["file"])]
    if recipe.outcome:
        of_history["outcome"]["active_days"] = recipe.outcome.active_days
    settings = {
        "file": file and copies[file],
        "target": table.target.name,
        "positive": list(table.target.events)
        if len(table.target.events) > 1
        else table.target.events[0],
        "id": rows.roles.id or _likely_id(table, audit),
        "group": rows.roles.group,
        "time": rows.roles.time,
        "weight": data.weight,
        "event_rate": data.event_rate,
        "exclude": list(data.exclude),
        "keep": list(data.keep),
    }
    share = table.y.mean()
    held = audit.loc[audit["decision"] == "held", "column"].tolist()
    text = render(
        "parameters.yml",
        client=client,
        logs={_as_yaml(name): _as_yaml(log) for name, log in of_history.pop("logs", {}).items()},
        history={key: _as_yaml(value) for key, value in of_history.items()},
        share=f"{share:.1%}",
        settings={key: _as_yaml(value) for key, value in settings.items()},
        others={key: _as_yaml(value) for key, value in told.items() if key not in settings},
        leaks=_as_yaml(audit.loc[audit["decision"] == "leak", "column"].tolist()),
        held=_as_yaml(held),
        strong=_as_yaml(audit.loc[audit["strong"], "column"].tolist()),
    )
    write_bytes(conf / "parameters.yml", text.encode())
    question = f"Held: {listed(held, 20)}. Put each in data.exclude or data.keep, or nothing ships."
    sampling = (
        f"Is {share:.1%} the client's real event rate? If the rows are a sample by outcome, "
        "set data.event_rate."
    )
    return [
        f"{len(table.y):,} rows; the event is {table.target.name} = "
        f"{', '.join(table.target.events)} ({share:.1%}).",
        "",
        *_audit_lines(audit),
        "",
        *(f"Note: {note}" for note in (*table.remarks, *findings.notes)),
        *([] if recipe.outcome or findings.sampling else [sampling]),
        *([question] if held else []),
    ]


def _copied(files: list[Path], folder: Path) -> dict[Path, Path]:
    copies = {file: folder / "01_raw" / file.name for file in files}
    for file, copy in copies.items():
        rival = copy if copy.exists() else next(f for f in files if f.name == file.name)
        if not filecmp.cmp(file, rival, shallow=False):
            raise InputError(
                f"data/{folder.name}/01_raw has another file named {file.name}. Move it "
                "away, or rename this one."
            )
    for file, copy in copies.items():
        if not copy.exists():
            with replacing(copy) as scratch:
                shutil.copyfile(file, scratch)
    return copies


def _likely_id(table: nodes.TypedTable, audit: pd.DataFrame) -> str | None:
    """An identifier with a value of its own in every row, and a name that says so."""
    for name in audit.loc[audit["decision"] == "identifier", "column"]:
        values, key = pd.Series(table.values[name]), name_key(name)
        named = re.search("(id|no|nr|num|number|key|ref)$", key) and not re.search(
            "^row|^unnamed|phone", key
        )
        if named and values.is_unique and not values.hasnans:
            return name
    return None


def _as_yaml(value: Any) -> str:
    """JSON is YAML, and leaves no doubt that a name is text. OmegaConf would expand `${`."""
    return json.dumps(value, ensure_ascii=False).replace("${", "\\\\${")


def _audit_lines(audit: pd.DataFrame) -> list[str]:
    """What is left out comes first, then the used columns, strongest first."""
    ordered = audit.assign(used=audit["decision"] == "used").sort_values(
        ["used", "auc_alone"], ascending=[True, False]
    )
    width = min(max(map(len, [*audit["column"], "column"])), 64)
    lines = [f"{'column':<{width}}  type      decision    AUC alone  missing  reason"]
    for row in ordered.itertuples():
        name = (
            row.column
            if len(row.column) <= width
            else f"{row.column[: width - 9]}...{row.column[-6:]}"
        )
        auc = "" if pd.isna(row.auc_alone) else f"{row.auc_alone:.2f}"
        missing = f"{row.missing:.1%}" if row.missing else ""
        lines.append(
            f"{name:<{width}}  {row.type:<10}{row.decision:<12}{auc:>9}{missing:>9}  {row.reason}"
        )
    return lines
