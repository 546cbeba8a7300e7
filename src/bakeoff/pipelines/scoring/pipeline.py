from kedro.pipeline import Pipeline

from bakeoff.pipelines.scoring import nodes
from bakeoff.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    return stage(
        "scoring",
        (nodes.load_live_model, ["model_store", "params:shipping"], "live_model"),
        (
            nodes.score_batch,
            ["live_model", "batch", "params:scoring", "model_store", "batch_log"],
            ["actions", "actions_workbook", "scoring_lines"],
        ),
    )
