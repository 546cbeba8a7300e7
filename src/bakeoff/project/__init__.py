"""Running the graph: in a Kedro project, with its configuration and hooks, or in memory."""
