"""Deciding on a request with the live model, and logging it before it is answered."""

import logging
import secrets
import time
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import numpy as np

from bakeoff.core.digests import digest
from bakeoff.core.errors import InputError
from bakeoff.features.layout import hash_keys
from bakeoff.parameters import Parameters
from bakeoff.shipped import journal
from bakeoff.shipped.deciding import named
from bakeoff.shipped.entries import bands_of, empty_batch, watched_features
from bakeoff.shipped.log import Log
from bakeoff.shipped.model import NOBODY, Columnar, Judged, Model, Read
from bakeoff.shipped.recording import READING, flagged_in, resting_on
from bakeoff.shipped.service.records import Refusal, as_columns, own_columns
from bakeoff.shipped.store import Store
from bakeoff.tables.schema import Column
from bakeoff.tables.words import as_text

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Live:
    """All that a request is decided by. It is replaced whole, between two requests."""

    model: Model
    columns: list[Column]
    watched: list[int]
    day: str
    controls: np.ndarray
    resting: np.ndarray


class Decider:
    def __init__(self, store: Store, log: Path, settings: Parameters) -> None:
        self._store, self._log, self._settings = store, log, settings
        self._reading = settings.scoring.model_dump(include=READING)
        self._journal: journal.Journal | None = None
        self._seen = self._state()
        self.live = self._with(self._load())
        store.mark_in_use()

    def refresh(self) -> None:
        """Take up a promoted version, a new day, or a newly logged batch. It may take a while."""
        if (state := self._state()) == self._seen:
            return
        is_promoted, self._seen = state[0] != self._seen[0], state
        model = self.live.model
        try:
            model = self._load() if is_promoted else model
        except InputError as error:
            logger.error("Version %d goes on serving. %s", model.version, error)
        if model.version != self.live.model.version:
            logger.warning("Serving version %d.", model.version)
        self.live = self._with(model)

    def decide(self, records: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], int]:
        """The columns of `actions.csv` for each record in their order, and the version."""
        live = self.live
        model, layout = live.model, live.model.contents.layout
        keys = [
            name for name in (layout.id, layout.group) if name and name not in layout.schema.names
        ]
        cells = as_columns(records, live.columns, keys, self._settings.scoring)
        ids = (
            [as_text(cell) for cell in cells[layout.id]]
            if layout.id
            else range(1, len(records) + 1)
        )
        for name in keys:  # so that those who give none are not all one person
            cells[name] = [as_text(cell) or secrets.token_hex(8) for cell in cells[name]]
        read = self._read(live, cells)
        found = model.judge(read, self._settings.scoring.control_share, live.controls, live.resting)
        columns = {layout.id_name: ids} | {
            name: _plain(each) for name, each in found.columns.items()
        }
        self._journal_of(live).add(_lines(live, cells, read, found, columns))
        return _by_row(columns), model.version

    def sync(self) -> None:
        if self._journal:
            self._journal.sync()

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _read(self, live: Live, cells: dict[str, list[Any]]) -> Read:
        """In a file an unreadable cell counts as a gap. A caller can be told, and is."""
        try:
            read = live.model.read(Columnar(cells), date=live.day, **self._reading)
        except InputError as error:
            names = [each.name for each in live.columns if f"'{each.name}'" in str(error)]
            raise Refusal(422, str(error), *names[:1]) from error
        for name, example in read.typed.examples.items():
            positions = [k for k, cell in enumerate(cells[name]) if as_text(cell)[:24] == example]
            kind = next(each.kind for each in live.columns if each.name == name)
            raise Refusal(
                422, f"The field '{name}' is '{example}', which is no {kind}.", *positions[:1], name
            )
        return read

    def _state(self) -> tuple[Any, ...]:
        places = self._store.live_path, self._log / "batches"
        stats = (place.stat() if place.exists() else None for place in places)
        return *(each and (each.st_ino, each.st_mtime_ns) for each in stats), date.today()

    def _load(self) -> Model:
        model = self._store.load(None, self._settings.shipping.trust)
        if model.contents.layout.history.names:
            raise InputError(
                "The live model takes features from logs, which a request does not bring. Score it "
                "with the pipeline, or train on a table that holds those features as columns."
            )
        return model

    def _with(self, model: Model) -> Live:
        log, day, scoring = Log(self._log), date.today().isoformat(), self._settings.scoring
        days = self._settings.economics.rest_days
        days = model.policy.rest_days if days is None and model.policy else days
        batches = log.batches() if days or scoring.control_share else []
        # A caller who asks again on the same day gets the same answer.
        others = [each for each in batches if not (each.was_served and each.date == day)]
        controls = flagged_in(log, batches, ["control"]) if scoring.control_share else NOBODY
        resting = resting_on(log, others, day, days, scoring)
        return Live(
            model, own_columns(model), watched_features(model.contents), day, controls, resting
        )

    def _journal_of(self, live: Live) -> journal.Journal:
        if self._journal is None or self._journal.of != (live.day, live.model.version):
            earlier, header = self._journal, _header(live, self._settings.scoring.control_share)
            self._journal = journal.Journal(self._log, live.day, live.model.version, header)
            if earlier:
                earlier.close()
        return self._journal


def _plain(column: Any) -> list[Any]:
    return [None if value != value else value for value in column.tolist()]


def _header(live: Live, control_share: float) -> dict[str, Any]:
    contents = live.model.contents
    batch = replace(
        empty_batch(live.model, live.day, control_share),
        key=digest(journal.FOLDER, live.day, live.model.version)[:16],
        file=journal.FILE,
        bands=bands_of(contents, np.zeros(0), np.zeros((0, len(contents.layout.features)))),
        logged=datetime.now(UTC).isoformat(timespec="microseconds"),
        role="served",
    )
    profiles = [contents.score_profile, *(contents.profiles[k] for k in live.watched)]
    return batch.as_json() | {"cuts": [(each.cuts.tolist(), each.is_category) for each in profiles]}


def _lines(
    live: Live, cells: dict[str, list[Any]], read: Read, found: Judged, answers: dict[str, Any]
) -> list[dict[str, Any]]:
    layout, count = live.model.contents.layout, len(read.X)
    ids = cells[layout.id] if layout.id else [secrets.token_hex(8) for _ in range(count)]
    columns = {"time": [time.time()] * count, "id": hash_keys(ids).view("int64").tolist()}
    if layout.group:
        columns["person"] = hash_keys(cells[layout.group]).view("int64").tolist()
    columns |= {
        name: answers[name] for name in ("probability", "act", "control") if name in answers
    }
    if amounts := found.plan.amounts:
        columns["action"] = named(found.plan.choice, live.model.action_names).tolist()
        for name, each in vars(amounts).items():
            columns[name] = np.nan_to_num(each).tolist() if np.ndim(each) else [float(each)] * count
    values = np.column_stack([found.columns["probability"], read.X[:, live.watched]])
    columns["values"] = list(map(_plain, values))
    return _by_row(columns)


def _by_row(columns: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
