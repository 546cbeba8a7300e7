from kedro.pipeline import Pipeline

from bakeoff.pipelines.monitoring import nodes
from bakeoff.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    return stage(
        "monitoring",
        (
            nodes.record_outcomes,
            ["outcomes", "params:monitoring", "params:shipping", "model_store", "batch_log"],
            "outcome_notes",
        ),
        (
            nodes.assess_batches,
            ["outcome_notes", "params:monitoring", "batch_log"],
            "monitoring_status",
        ),
        (nodes.write_page, "monitoring_status", ["monitoring_page", "monitoring_lines"]),
    )
