"""The one wiring, which `kedro run` and `bakeoff.fit` share."""

from importlib import import_module

from kedro.pipeline import Pipeline

TRAINING = (
    "data_engineering",
    "model_selection",
    "business_threshold",
    "evaluation",
    "explanation",
    "release",
    "reporting",
)
IN_USE = ("scoring", "monitoring")


def create_stage(name: str) -> Pipeline:
    options = {"with_logs": True} if name == "data_engineering" else {}
    return import_module(f"bakeoff.pipelines.{name}.pipeline").create_pipeline(**options)


def training_graph(up_to: str = TRAINING[-1]) -> Pipeline:
    return Pipeline([create_stage(stage) for stage in TRAINING[: TRAINING.index(up_to) + 1]])
