from kedro.pipeline import Pipeline

from bakeoff.pipelines.reporting import nodes
from bakeoff.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    chosen = ["shortlist", "leaderboard", "folds", "decision"]
    tested = ["test_results", "method_checks", "test_agrees", "release"]
    return stage(
        "reporting",
        (
            nodes.summarise,
            [*chosen, *tested, "findings", "audit", "params:selection", "params:report"],
            "summary",
        ),
        (
            nodes.gather_tables,
            ["audit", "leaderboard", "fold_scores", "decision", "test_results", "explanations"],
            "result_tables",
        ),
        (nodes.draw_figures, ["result_tables", "summary", "params:compute"], ["figures", "tables"]),
        (nodes.write_recommendation, "summary", ["recommendation", "closing_lines"]),
        (nodes.write_report, ["summary", "result_tables", "figures"], "report"),
    )
