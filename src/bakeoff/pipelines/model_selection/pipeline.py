from kedro.pipeline import Pipeline

from bakeoff.pipelines.model_selection import nodes
from bakeoff.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    setup = ["development_rows", "folds", "params:selection"]
    engine = ["params:compute", "fit_cache"]
    return stage(
        "model_selection",
        (nodes.plan_folds, ["development_rows", "params:selection", "params:split"], "folds"),
        (nodes.cross_validate, [*setup, *engine], "cross_validation"),
        (
            nodes.rank_candidates,
            ["cross_validation", *setup, "params:economics"],
            ["fold_scores", "leaderboard"],
        ),
        (
            nodes.choose_champion,
            ["cross_validation", "fold_scores", "leaderboard", *setup, *engine],
            "shortlist",
        ),
    )
