from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.business_threshold import nodes


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            nodes.set_policy,
            inputs={
                "shortlist": "shortlist",
                "development": "development_rows",
                "economics": "params:economics",
            },
            outputs="decision",
            name="set_policy",
        ),
    ]
    return Pipeline(steps, namespace="business_threshold", prefix_datasets_with_namespace=False)
