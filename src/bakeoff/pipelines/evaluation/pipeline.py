from kedro.pipeline import Pipeline

from bakeoff.pipelines.evaluation import nodes
from bakeoff.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    frozen = ["shortlist", "decision", "development_rows"]
    settings = ["params:split", "params:shipping", "params:compute"]
    return stage(
        "evaluation",
        (
            nodes.open_test_rows,
            ["test_rows", *frozen, *settings, "model_store", "fit_cache"],
            ["test_results", "test_predictions"],
        ),
        (
            nodes.explain_finalists,
            ["shortlist", "test_results", "development_rows", "folds"],
            "explanations",
        ),
        (
            nodes.check_method,
            ["shortlist", "leaderboard", "test_results", "findings", "development_rows"],
            ["method_checks", "test_agrees"],
        ),
        (
            nodes.ship_model,
            [
                "shortlist",
                "decision",
                "test_results",
                "development_rows",
                "findings",
                "leaderboard",
                "parameters",
                "model_store",
            ],
            "release",
        ),
    )
