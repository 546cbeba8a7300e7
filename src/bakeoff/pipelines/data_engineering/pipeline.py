from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.data_engineering import nodes


def create_pipeline(*, with_logs: bool = False) -> Pipeline:
    """Another project that has only a table needs no entry for logs in its catalog."""
    join = Node(
        nodes.join_logs,
        inputs={
            "raw": "raw_table",
            "logs": "logs",
            "data": "params:data",
            "history": "params:history",
        },
        outputs=["joined_table", "log_recipe"],
        name="join_logs",
    )
    joined = {"raw": "joined_table", "recipe": "log_recipe", "history": "params:history"}
    steps = [
        *([join] if with_logs else []),
        Node(
            nodes.type_columns,
            inputs={"raw": "raw_table", "data": "params:data", "economics": "params:economics"}
            | (joined if with_logs else {}),
            outputs="typed_table",
            name="type_columns",
        ),
        Node(
            nodes.seal_test_rows,
            inputs={
                "table": "typed_table",
                "data": "params:data",
                "split": "params:split",
                "economics": "params:economics",
                "report": "params:report",
            },
            outputs=["unaudited_rows", "test_rows", "findings"],
            name="seal_test_rows",
        ),
        Node(
            nodes.audit_table,
            inputs={"unaudited": "unaudited_rows"},
            outputs="audit",
            name="audit_table",
        ),
        Node(
            nodes.build_features,
            inputs={
                "unaudited": "unaudited_rows",
                "audit": "audit",
                "economics": "params:economics",
            },
            outputs="development_rows",
            name="build_features",
        ),
    ]
    return Pipeline(steps, namespace="data_engineering", prefix_datasets_with_namespace=False)
