"""Kedro's project settings."""

import warnings

from bakeoff.project.config import ClientConfigLoader
from bakeoff.project.hooks import ClientHooks
from bakeoff.project.session import ClientSession
from bakeoff.project.startup import prepare_process
from bakeoff.project.viz import VizHooks

prepare_process()

HOOKS = (VizHooks(), ClientHooks())
SESSION_CLASS = ClientSession
# `VizHooks` stands in for kedro-viz's own, which write outside the client's folder.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")
CONFIG_LOADER_CLASS = ClientConfigLoader
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "loans",
    "merge_strategy": {"parameters": "soft"},
}

warnings.filterwarnings("ignore", "Option '--(pipeline|async)' is deprecated")
warnings.filterwarnings(
    "ignore", module="kedro.config", message=".*(register_new_resolver|deprecated)"
)
