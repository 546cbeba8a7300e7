"""Kedro's project settings."""

import warnings

from bakeoff.project.config import ClientConfigLoader
from bakeoff.project.hooks import ClientHooks
from bakeoff.project.session import ClientSession
from bakeoff.project.startup import prepare_process

prepare_process()

HOOKS = (ClientHooks(),)
SESSION_CLASS = ClientSession
# kedro-viz's hooks would write one client's statistics outside that client's folder.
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
