from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines.reporting import nodes, summarising


def create_pipeline() -> Pipeline:
    steps = [
        Node(
            summarising.summarise_data,
            inputs={
                "findings": "findings",
                "audit": "audit",
                "development": "development_rows",
                "explanations": "explanations",
                "shortlist": "shortlist",
                "report": "params:report",
                "economics": "params:economics",
            },
            outputs="data_summary",
            name="summarise_data",
        ),
        Node(
            summarising.summarise_selection,
            inputs={"shortlist": "shortlist", "plan": "folds", "selection": "params:selection"},
            outputs="selection_summary",
            name="summarise_selection",
        ),
        Node(
            summarising.summarise_test,
            inputs={
                "shortlist": "shortlist",
                "decision": "decision",
                "results": "test_results",
                "checks": "method_checks",
                "development": "development_rows",
                "explanations": "explanations",
            },
            outputs="test_summary",
            name="summarise_test",
        ),
        Node(
            summarising.summarise,
            inputs={
                "data": "data_summary",
                "selection": "selection_summary",
                "test": "test_summary",
                "release": "release",
            },
            outputs="run_summary",
            name="summarise",
        ),
        Node(
            nodes.gather_tables,
            inputs={
                "audit": "audit",
                "board": "leaderboard",
                "fold_scores": "fold_scores",
                "decision": "decision",
                "results": "test_results",
                "explanations": "explanations",
            },
            outputs="result_tables",
            name="gather_tables",
        ),
        Node(
            nodes.draw_figures,
            inputs={
                "tables": "result_tables",
                "summary": "run_summary",
                "compute": "params:compute",
                "cache": "fit_cache",
            },
            outputs="gallery",
            name="draw_figures",
        ),
        Node(
            nodes.write_pages,
            inputs={"summary": "run_summary", "gallery": "gallery"},
            outputs="pages",
            name="write_pages",
        ),
        Node(
            nodes.open_template,
            inputs="params:report",
            outputs="slide_template",
            name="open_template",
        ),
        Node(
            nodes.write_brief,
            inputs={
                "summary": "run_summary",
                "tables": "result_tables",
                "template": "slide_template",
            },
            outputs="slides",
            name="write_brief",
        ),
        Node(
            nodes.publish,
            inputs={
                "release": "release",
                "summary": "run_summary",
                "pages": "pages",
                "slides": "slides",
                "gallery": "gallery",
                "models": "model_store",
            },
            outputs=[
                "model_version",
                "tables",
                "figures",
                "summary",
                "recommendation",
                "report",
                "brief",
                "model",
                "closing_message",
            ],
            name="publish",
        ),
    ]
    return Pipeline(steps, namespace="reporting", prefix_datasets_with_namespace=False)
