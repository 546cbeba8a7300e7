"""`bakeoff export`."""

from pathlib import Path

from bakeoff.core.files import write_bytes
from bakeoff.shipped.sql.checking import RECORDS, check_query
from bakeoff.shipped.sql.query import Target, columns_read, write_query
from bakeoff.shipped.store import Store
from bakeoff.tables.schema import Column

KINDS = {
    "number": "numbers",
    "flag": "yes/no",
    "category": "categories",
    "date": "dates or timestamps",
}


def export_sql(store: Store, version: int | None, target: Target, output: Path) -> list[str]:
    """Returns lines to print."""
    model = store.load(version, ())
    query = write_query(model.contents, target)
    database, gap = check_query(model.contents, target)
    if version is None:
        store.mark_in_use()
    write_bytes(output, query.encode())

    layout, wanted = model.contents.layout, dict[str, list[str]]()
    for name in columns_read(model.contents):
        wanted.setdefault(_kind(layout.columns[name], target), []).append(name)
    no_id = "The model has no id, so the rows are only numbered. Name the table's key with --id."
    return [
        "The table needs these columns, under these names:",
        *(f"  {kind}: {', '.join(names)}" for kind, names in wanted.items()),
        *[no_id] * (not (target.id or layout.id)),
        f"Checked in {database} on {RECORDS} synthetic records: within {gap:.1g} of version "
        f"{model.version}.",
        f"Query: {output}",
    ]


def _kind(column: Column, target: Target) -> str:
    if column.percent:
        return f"percentages, with 5% as '5%' or {5 if target.percent == 'points' else 0.05}"
    if column.clock:
        return "durations, in seconds"
    return KINDS[column.kind]
