from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.scoring import nodes


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            nodes.score_batch,
            inputs={
                "model": "model",
                "batch": "batch",
                "logs": "logs",
                "scoring": "params:scoring",
                "history": "params:history",
                "models": "model_store",
                "log": "batch_log",
                "economics": "params:economics",
            },
            outputs=[
                "decision_log",
                "actions",
                "actions_workbook",
                "dated_actions",
                "scoring_message",
            ],
            name="score_batch",
        ),
    ]
    return Pipeline(steps, namespace="scoring", prefix_datasets_with_namespace=False)
