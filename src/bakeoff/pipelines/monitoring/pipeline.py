from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.monitoring import nodes


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            nodes.record_outcomes,
            inputs={
                "outcomes": "outcomes",
                "log": "decision_log",
                "monitoring": "params:monitoring",
                "logs": "logs",
                "scoring": "params:scoring",
                "shipping": "params:shipping",
                "models": "model_store",
            },
            outputs=["outcome_log", "outcome_notes"],
            name="record_outcomes",
        ),
        Node(
            nodes.assess_batches,
            inputs={
                "log": "decision_log",
                "outcome_log": "outcome_log",
                "notes": "outcome_notes",
                "monitoring": "params:monitoring",
                "report": "params:report",
                "settings": "params:history",
                "models": "model_store",
            },
            outputs="assessment",
            name="assess_batches",
        ),
        Node(
            nodes.write_page,
            inputs={"status": "assessment", "report": "params:report"},
            outputs=["monitoring_status", "monitoring_page", "monitoring_message"],
            name="write_page",
        ),
    ]
    return Pipeline(steps, namespace="monitoring", prefix_datasets_with_namespace=False)
