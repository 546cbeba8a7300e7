from kedro.pipeline import Pipeline

from bakeoff.pipelines.data_engineering import nodes
from bakeoff.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    return stage(
        "data_engineering",
        (nodes.type_columns, ["raw_table", "params:data"], "typed_table"),
        (
            nodes.seal_test_rows,
            ["typed_table", "params:data", "params:split", "params:economics", "params:report"],
            ["unaudited_rows", "test_rows", "findings"],
        ),
        (nodes.audit_table, "unaudited_rows", "audit"),
        (nodes.build_features, ["unaudited_rows", "audit", "params:economics"], "development_rows"),
    )
