from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.release import nodes


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            nodes.choose_final_fit,
            inputs={
                "shortlist": "shortlist",
                "development": "development_rows",
                "opened": "opened_rows",
                "shipping": "params:shipping",
                "compute": "params:compute",
                "cache": "fit_cache",
            },
            outputs="final_fit",
            name="choose_final_fit",
        ),
        Node(
            nodes.assemble_model,
            inputs={
                "final": "final_fit",
                "shortlist": "shortlist",
                "decision": "decision",
                "results": "test_results",
                "development": "development_rows",
                "parameters": "parameters",
            },
            outputs="assembled_model",
            name="assemble_model",
        ),
        Node(
            nodes.plan_release,
            inputs={
                "assembled": "assembled_model",
                "opened": "opened_rows",
                "decision": "decision",
                "shipping": "params:shipping",
                "models": "model_store",
            },
            outputs="release",
            name="plan_release",
        ),
    ]
    return Pipeline(steps, namespace="release", prefix_datasets_with_namespace=False)
