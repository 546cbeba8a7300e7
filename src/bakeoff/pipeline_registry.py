"""The pipelines by name. A training stage includes its upstream, so none reads stale input."""

from importlib import import_module

from kedro.pipeline import Pipeline

from bakeoff.startup import importing

TRAINING = ("data_engineering", "model_selection", "business_threshold", "evaluation", "reporting")


def register_pipelines() -> dict[str, Pipeline]:
    def create(stage: str) -> Pipeline:
        with importing():
            return import_module(f"bakeoff.pipelines.{stage}.pipeline").create_pipeline()

    pipelines, upstream = {}, Pipeline([])
    for stage in TRAINING:
        pipelines[stage] = upstream = upstream + create(stage)
    return {
        "__default__": upstream,
        **pipelines,
        **{s: create(s) for s in ("scoring", "monitoring")},
    }
