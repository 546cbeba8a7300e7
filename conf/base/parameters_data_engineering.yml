data:
  file: null         # CSV, Excel, Parquet or another table
  target: null       # the outcome column
  positive: []       # the event: a label or a list. Inferred only for 0/1, true/false, yes/no
  ignore: []         # target values whose rows are left out
  id: null           # carried to the outputs as typed; never a feature
  exclude: []        # not known at decision time
  keep: []           # overrules the audit
  protected: []      # never features; results are broken down by them
  incumbent: null    # the score, grade or decision in use today: priced beside the finalists
  incumbent_acts: [] # its values on which the client acts today
  monotone: {}       # column: up or down, the only way that the risk may move as it rises
  special: {}        # column: numbers that are codes, and so stay off its scale
  labels: {}         # column: what people read; or {name: ..., values: {A11: overdrawn}}
  group: null        # rows that share it stay on one side of every split; null finds one, false never
  time: null         # test rows are the latest; folds train on the past
  # For a randomised campaign:
  treatment: null    # the column of what each row was given
  control: null      # its value for nothing
  block: null        # the column within whose values the arms were drawn, where their shares differ
  # For an extract that was sampled by outcome, one of these two:
  weight: null       # the column that says how many real rows each row stands for
  event_rate: null   # the event rate among all real rows, as 0.04
  derived: {}        # name: a SQL expression over one row, such as debt / income
  # For a file that can be read in two ways:
  types: {}          # column: number, category or date
  decimal: null      # point or comma
  percent: null      # points or fractions: whether 5 or 0.05 means 5% where the sign is missing
  day_first: null    # true for 31/01/2024, false for 01/31/2024
  sheet: null
  header_row: null   # counted from 1
  encoding: null

history:
  logs: {}           # name: {file: invoices.csv, key: customer_id, time: issued, delay_days: 0}
  as_of: null        # the day on which the rows were decided, where data.time gives none
  windows: [30, 90, 365]  # days
  outcome: null      # in place of data.target: {log: invoices, when: none, within_days: 90}
  snapshots: 8       # with an outcome, the most dates at which rows are taken

split:
  test_size: 0.2
  seed: 0            # for the split, the folds and the bootstrap
  stratify: true
  test_column: null  # the client's own holdout: this column,
  test_value: []     # where it has this value
