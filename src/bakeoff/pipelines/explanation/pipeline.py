from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.explanation import nodes


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            nodes.explain_on_test_rows,
            inputs={
                "shortlist": "shortlist",
                "opened": "opened_rows",
                "development": "development_rows",
                "compute": "params:compute",
                "cache": "fit_cache",
                "report": "params:report",
                "economics": "params:economics",
            },
            outputs="test_explanations",
            name="explain_on_test_rows",
        ),
        Node(
            nodes.explain_finalists,
            inputs={
                "shortlist": "shortlist",
                "on_test_rows": "test_explanations",
                "development": "development_rows",
                "compute": "params:compute",
                "cache": "fit_cache",
                "plan": "folds",
            },
            outputs="explanations",
            name="explain_finalists",
        ),
    ]
    return Pipeline(steps, namespace="explanation", prefix_datasets_with_namespace=False)
