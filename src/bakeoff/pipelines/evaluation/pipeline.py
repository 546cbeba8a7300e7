from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.evaluation import nodes


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            nodes.record_look,
            inputs={"shortlist": "shortlist", "decision": "decision", "findings": "findings"},
            outputs="test_ledger",
            name="record_look",
        ),
        Node(
            nodes.open_test_rows,
            inputs={
                "test": "test_rows",
                "shortlist": "shortlist",
                "decision": "decision",
                "development": "development_rows",
                "split": "params:split",
                "ledger": "test_ledger",
            },
            outputs=["test_results", "opened_rows", "test_predictions"],
            name="open_test_rows",
        ),
        Node(
            nodes.check_method,
            inputs={
                "shortlist": "shortlist",
                "results": "test_results",
                "development": "development_rows",
            },
            outputs="method_checks",
            name="check_method",
        ),
    ]
    return Pipeline(steps, namespace="evaluation", prefix_datasets_with_namespace=False)
