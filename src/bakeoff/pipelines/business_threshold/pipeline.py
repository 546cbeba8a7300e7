from kedro.pipeline import Pipeline

from bakeoff.pipelines.business_threshold import nodes
from bakeoff.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    return stage(
        "business_threshold",
        (nodes.set_policy, ["shortlist", "development_rows", "params:economics"], "decision"),
    )
