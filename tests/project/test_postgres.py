"""The SQL recipe of docs/reading.md, against a real server. `.ci/run` starts one."""

import os
import re

import pytest
import sqlalchemy

from bakeoff.demo import loans
from support import ROOT

TABLE = """
create table customers as
select (100000000000000000 + n)::numeric(38, 9) as customer_id,
       case when n % 7 > 0 then 9007199254740993 + 2 * n end::bigint as contract_no,
       "default"::numeric(10, 9) as churn, credit_score::numeric(12, 3), utilization, purpose,
       n * interval '1 minute' as waited
from staged
"""


@pytest.fixture
def address():
    if not (address := os.environ.get("BAKEOFF_POSTGRES")):
        pytest.skip("BAKEOFF_POSTGRES does not name a scratch database")
    engine = sqlalchemy.create_engine(address)
    with engine.begin() as connection:
        loans(1000)[0].to_sql("staged", connection, if_exists="replace", index_label="n")
        connection.execute(sqlalchemy.text("drop table if exists customers"))
        connection.execute(sqlalchemy.text(TABLE))
    engine.dispose()
    return address


def test_long_ids_and_decimals_come_through_whole(workspace, address):
    recipe = re.search(
        r"```yaml\n(raw_table:.*?)```", (ROOT / "docs/reading.md").read_text(), re.S
    )[1]
    workspace.add_client("acme", loans(9)[0], data={"target": "churn", "id": "customer_id"})
    conf = workspace.folder / "conf/acme"
    (conf / "catalog.yml").write_text(recipe + recipe.replace("raw_table", "batch"))
    (conf / "credentials.yml").write_text(f"crm: {{con: '{address}'}}")
    workspace.run("kedro", "run", "--env", "acme", "--pipelines", "__default__,scoring")
    summary = workspace.json("acme", "summary")
    assert summary["columns"]["dropped"] == dict.fromkeys(
        ["customer_id", "contract_no"], "identifier"
    )
    assert (summary["data"]["split"], summary["test"]["roc_auc"]["low"] > 0.5) == ("random", True)
    ids = workspace.csv("acme", "07_model_output/actions.csv", dtype=str)["customer_id"]
    assert sorted(ids) == [str(10**17 + n) for n in range(1000)]
