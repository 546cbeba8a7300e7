# ${globals:client} is the environment's name; the other globals are its checked settings.
# A client's catalog.yml replaces whole entries, such as raw_table for a SQL query.

_layout: 2  # `bakeoff upgrade` brings an earlier one up to date

# data_engineering

raw_table:
  type: bakeoff.datasets.ClientTable
  filepath: ${globals:data.file}
  origin: ${globals:origin,null}
  demo: ${globals:demo,null}
  load_args:
    sheet: ${globals:data.sheet}
    encoding: ${globals:data.encoding}
    header_row: ${globals:data.header_row}
    wanted: ["${globals:data.target}"]
  metadata: {kedro-viz: {layer: raw}}

logs:
  type: bakeoff.datasets.ClientLogs
  logs: ${globals:history.logs}
  demo: ${globals:demo,null}
  metadata: {kedro-viz: {layer: raw}}

joined_table:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: intermediate}}

log_recipe:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: intermediate}}

typed_table:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: intermediate}}

unaudited_rows:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: intermediate}}

findings:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/02_intermediate/findings.pickle
  metadata: {kedro-viz: {layer: intermediate}}

audit:
  type: bakeoff.datasets.Table
  filepath: data/${globals:client}/02_intermediate/audit.parquet
  export: {filepath: "data/${globals:client}/02_intermediate/audit.csv"}
  metadata: {kedro-viz: {layer: intermediate}}

test_rows:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/05_model_input/test_rows.pickle
  metadata: {kedro-viz: {layer: model_input}}

development_rows:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/05_model_input/development_rows.pickle
  metadata: {kedro-viz: {layer: model_input}}

# model_selection and business_threshold

fit_cache:
  type: bakeoff.datasets.Folder
  filepath: data/${globals:client}/cache
  metadata: {kedro-viz: {layer: model_input}}

folds:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/05_model_input/folds.pickle
  metadata: {kedro-viz: {layer: models}}

cross_validation:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: models}}

standings:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: models}}

fold_scores:
  type: bakeoff.datasets.Table
  filepath: data/${globals:client}/06_models/selection/fold_scores.parquet
  metadata: {kedro-viz: {layer: models}}

leaderboard:
  type: bakeoff.datasets.Table
  filepath: data/${globals:client}/06_models/selection/leaderboard.parquet
  export: {filepath: "data/${globals:client}/08_reporting/leaderboard.csv"}
  metadata: {kedro-viz: {layer: models}}

shortlist:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/06_models/selection/shortlist.pickle
  metadata: {kedro-viz: {layer: models}}

decision:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/06_models/selection/decision.pickle
  metadata: {kedro-viz: {layer: policy}}

# evaluation, explanation and release

model_store:
  type: bakeoff.datasets.Folder
  filepath: data/${globals:client}/06_models
  metadata: {kedro-viz: {layer: policy}}

test_ledger:
  type: bakeoff.datasets.TestLedger
  filepath: data/${globals:client}/06_models/test_ledger.json
  metadata: {kedro-viz: {layer: policy}}

test_results:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/07_model_output/evaluation/test_results.pickle
  metadata: {kedro-viz: {layer: model_output}}

opened_rows:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/07_model_output/evaluation/opened_rows.pickle
  metadata: {kedro-viz: {layer: model_output}}

test_predictions:
  type: bakeoff.datasets.Sheet
  filepath: data/${globals:client}/07_model_output/test_predictions.csv
  metadata: {kedro-viz: {layer: model_output}}

test_explanations:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/07_model_output/evaluation/test_explanations.pickle
  metadata: {kedro-viz: {layer: model_output}}

explanations:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/07_model_output/evaluation/explanations.pickle
  metadata: {kedro-viz: {layer: model_output}}

method_checks:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/07_model_output/evaluation/method_checks.pickle
  metadata: {kedro-viz: {layer: model_output}}

final_fit:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: model_output}}

assembled_model:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: model_output}}

release:
  type: bakeoff.datasets.Pickle
  filepath: data/${globals:client}/07_model_output/evaluation/release.pickle
  metadata: {kedro-viz: {layer: model_output}}

# reporting

data_summary:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

selection_summary:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

test_summary:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

run_summary:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

result_tables:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

gallery:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

pages:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

slide_template:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

slides:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

model_version:
  type: bakeoff.datasets.ModelVersions
  filepath: data/${globals:client}/06_models/versions
  metadata: {kedro-viz: {layer: reporting}}

summary:
  type: bakeoff.datasets.Json
  filepath: data/${globals:client}/08_reporting/summary.json
  metadata: {kedro-viz: {layer: reporting}}

tables:
  type: bakeoff.datasets.Tables
  filepath: data/${globals:client}/08_reporting/tables
  metadata: {kedro-viz: {layer: reporting}}

figures:
  type: bakeoff.datasets.Figures
  filepath: data/${globals:client}/08_reporting/figures
  metadata: {kedro-viz: {layer: reporting}}

recommendation:
  type: bakeoff.datasets.Markdown
  filepath: data/${globals:client}/08_reporting/recommendation.md
  metadata: {kedro-viz: {layer: reporting}}

report:
  type: bakeoff.datasets.Text
  filepath: data/${globals:client}/08_reporting/report.html
  metadata: {kedro-viz: {layer: reporting}}

brief:
  type: bakeoff.datasets.Bytes
  filepath: data/${globals:client}/08_reporting/brief.pptx
  metadata: {kedro-viz: {layer: reporting}}

model:
  type: bakeoff.datasets.LiveModel
  filepath: data/${globals:client}/06_models/model.skops
  trust: ${globals:shipping.trust}
  metadata: {kedro-viz: {layer: reporting}}

closing_message:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

# scoring and monitoring

batch:
  type: bakeoff.datasets.ClientTable
  filepath: ${globals:batch}
  model: {filepath: "data/${globals:client}/06_models/model.skops"}
  load_args: {sheet: "${globals:scoring.sheet}", encoding: "${globals:scoring.encoding}"}
  metadata: {kedro-viz: {layer: raw}}

outcomes:
  type: bakeoff.datasets.ClientTable
  filepath: ${globals:outcomes}
  model: {filepath: "data/${globals:client}/06_models/model.skops"}
  load_args:
    sheet: ${globals:scoring.sheet}
    encoding: ${globals:scoring.encoding}
    wanted: ["${globals:data.target}"]
  metadata: {kedro-viz: {layer: raw}}

batch_log:
  type: bakeoff.datasets.Folder
  filepath: data/${globals:client}/07_model_output/log
  metadata: {kedro-viz: {layer: policy}}

decision_log:
  type: bakeoff.datasets.DecisionLog
  filepath: data/${globals:client}/07_model_output/log
  metadata: {kedro-viz: {layer: scoring}}

actions:
  type: bakeoff.datasets.Sheet
  filepath: data/${globals:client}/07_model_output/actions.csv
  metadata: {kedro-viz: {layer: scoring}}

actions_workbook:
  type: bakeoff.datasets.Sheet
  filepath: data/${globals:client}/07_model_output/actions.xlsx
  metadata: {kedro-viz: {layer: scoring}}

dated_actions:  # with batch_date and model_version; a client's catalog can send them to a warehouse
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: scoring}}

outcome_log:
  type: bakeoff.datasets.OutcomeLog
  filepath: data/${globals:client}/07_model_output/log
  metadata: {kedro-viz: {layer: monitoring}}

assessment:
  type: MemoryDataset
  copy_mode: assign
  metadata: {kedro-viz: {layer: monitoring}}

monitoring_status:
  type: bakeoff.datasets.Json
  filepath: data/${globals:client}/08_reporting/monitoring.json
  metadata: {kedro-viz: {layer: monitoring}}

monitoring_page:
  type: bakeoff.datasets.Text
  filepath: data/${globals:client}/08_reporting/monitoring.html
  metadata: {kedro-viz: {layer: monitoring}}
