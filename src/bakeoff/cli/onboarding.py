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
from bakeoff.parameters import Parameters
from bakeoff.pipelines.data_engineering import nodes
from bakeoff.tables.read import read_table
from bakeoff.tables.words import name_key
from bakeoff.workspace import check_name, check_up_to_date


def create_client(workspace: Path, client: str, file: Path, parameters: Parameters) -> list[str]:
    """Returns the audit, as lines to print. Nothing is written unless the file passes."""
    check_name(client)
    check_up_to_date(workspace / "conf")
    conf, folder = workspace / "conf" / client, workspace / "data" / client
    if conf.exists() or (folder / "06_models").exists():
        raise InputError(
            f"The client '{client}' exists already, and is never overwritten. Choose another name, "
            f"or edit conf/{client}/parameters.yml."
        )
    data = parameters.data
    raw = read_table(
        file,
        sheet=data.sheet,
        encoding=data.encoding,
        header_row=data.header_row,
        wanted=[data.target],
    )
    table = nodes.type_columns(raw, data)
    rows, _, findings = nodes.seal_test_rows(
        table, data, parameters.split, parameters.economics, parameters.report
    )
    audit = nodes.audit_table(rows)

    copy = folder / "01_raw" / file.name
    if not copy.exists():
        with replacing(copy) as scratch:
            shutil.copyfile(file, scratch)
    elif not filecmp.cmp(file, copy, shallow=False):
        raise InputError(f"data/{client}/01_raw has another file named {file.name}. Move it away.")
    told = data.model_dump(mode="json", exclude_defaults=True)
    settings = {
        "file": copy.relative_to(workspace).as_posix(),
        "target": table.target.name,
        "positive": list(table.target.events)
        if len(table.target.events) > 1
        else table.target.events[0],
        "id": rows.roles.id or _likely_id(table, audit),
        "group": rows.roles.group,
        "time": rows.roles.time,
        "exclude": list(data.exclude),
        "keep": list(data.keep),
    }
    held = audit.loc[audit["decision"] == "held", "column"].tolist()
    text = render(
        "parameters.yml",
        client=client,
        settings={key: _as_yaml(value) for key, value in settings.items()},
        others={key: _as_yaml(value) for key, value in told.items() if key not in settings},
        leaks=_as_yaml(audit.loc[audit["decision"] == "leak", "column"].tolist()),
        held=_as_yaml(held),
        strong=_as_yaml(audit.loc[audit["strong"], "column"].tolist()),
    )
    write_bytes(conf / "parameters.yml", text.encode())
    question = f"Held: {listed(held, 20)}. Put each in data.exclude or data.keep, or nothing ships."
    share = table.y.mean()
    return [
        f"{len(table.y):,} rows; the event is {table.target.name} = "
        f"{', '.join(table.target.events)} ({share:.1%}).",
        "",
        *_audit_lines(audit),
        "",
        *(f"Note: {note}" for note in (*table.remarks, *findings.notes)),
        *([question] if held else []),
    ]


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
    width = min(max(map(len, [*audit["column"], "column"])), 36)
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
