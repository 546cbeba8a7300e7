from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.model_selection import nodes


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            nodes.plan_folds,
            inputs={
                "development": "development_rows",
                "selection": "params:selection",
                "split": "params:split",
            },
            outputs="folds",
            name="plan_folds",
        ),
        Node(
            nodes.cross_validate,
            inputs={
                "development": "development_rows",
                "plan": "folds",
                "selection": "params:selection",
                "compute": "params:compute",
                "cache": "fit_cache",
            },
            outputs="cross_validation",
            name="cross_validate",
        ),
        Node(
            nodes.rank_candidates,
            inputs={
                "entries": "cross_validation",
                "development": "development_rows",
                "plan": "folds",
                "selection": "params:selection",
                "economics": "params:economics",
            },
            outputs=["fold_scores", "standings"],
            name="rank_candidates",
        ),
        Node(
            nodes.choose_champion,
            inputs={
                "entries": "cross_validation",
                "fold_scores": "fold_scores",
                "standings": "standings",
                "development": "development_rows",
                "plan": "folds",
                "selection": "params:selection",
                "compute": "params:compute",
                "cache": "fit_cache",
                "economics": "params:economics",
            },
            outputs=["shortlist", "leaderboard"],
            name="choose_champion",
        ),
    ]
    return Pipeline(steps, namespace="model_selection", prefix_datasets_with_namespace=False)
