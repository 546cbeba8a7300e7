import pytest

from bakeoff.demo import loans
from bakeoff.parameters import Report
from bakeoff.shipped.store import Store
from support import MONEY, small_run
from years import Client


def with_refunds(table):
    return table.assign(
        steady=table.index % 2, refund=(table.index % 40 == 0) * (5.0 + table.index % 37)
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Version 1 has no limit, and version 2 other columns and a capacity of 100."""
    folder, table = tmp_path_factory.mktemp("store"), with_refunds(loans(6000)[0])
    small_run(table, store=folder).ship()
    small_run(
        table,
        store=folder,
        data={"exclude": "noise_1"},
        economics=MONEY | {"capacity": 100, "batch_size": 1000},
    ).ship()
    return Store(folder)


class LoanClient(Client):
    def score(self, table, **scoring):
        return super().score(table if "steady" in table else with_refunds(table), **scoring)


@pytest.fixture
def client(store, tmp_path):
    client = LoanClient(store.load(1, []), tmp_path, Report(row="loan", event="default"))
    client.models = store.folder
    return client
