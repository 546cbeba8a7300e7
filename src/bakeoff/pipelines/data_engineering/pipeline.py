from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.data_engineering import nodes


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            nodes.type_columns,
            inputs={"raw": "raw_table", "data": "params:data", "history": "params:history"},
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
