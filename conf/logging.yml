# Plain lines, so that column names appear as typed. Set kedro to INFO to see every node and dataset.
version: 1
disable_existing_loggers: false
handlers:
  console: {class: logging.StreamHandler, stream: "ext://sys.stdout"}
loggers:
  bakeoff: {level: INFO}
  kedro: {level: WARNING}
  kedro.pipeline.node: {level: CRITICAL}
  kedro.runner: {level: ERROR}
  kedro_viz: {level: ERROR}
root: {handlers: [console], level: WARNING}
