"""Wiring that every stage shares."""

from collections.abc import Callable
from typing import Any

from kedro.pipeline import Node, Pipeline

Names = str | list[str] | None


def stage(name: str, *steps: tuple[Callable[..., Any], Names, Names]) -> Pipeline:
    """Steps of (function, inputs, outputs) as nodes named after their functions, in a namespace.

    The namespace groups them in kedro-viz and for `--namespaces`; datasets keep their plain names.
    """
    nodes = [Node(step, inputs, outputs, name=step.__name__) for step, inputs, outputs in steps]
    return Pipeline(nodes, namespace=name, prefix_datasets_with_namespace=False)
