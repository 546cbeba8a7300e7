# Only what differs from conf/base, where every setting is explained.
# Run with: kedro run --env acme
data:
  file: "data/acme/01_raw/history.csv"
  target: "default"
  positive: "1"
  # Carried to the outputs, never a feature.
  id: "application_id"
  # Rows that share it stay on one side of every split. null finds a repeating key; false, never.
  group: null
  # Name a date to test on the latest rows.
  time: null
  # Columns not known at decision time.
  exclude: []
  # Columns to use whatever the audit says.
  keep: []

# Fill these in to get a threshold and a profit. Each is a number or the name of a column.
economics:
  currency: ""
  event_cost: 8000      # what an event costs if nobody acts
  success_rate: 1.0     # share of events that the action prevents
  action_cost: 0        # paid for every row acted on
  false_alarm_cost: 1200   # paid only when the row would have been fine
  capacity: null        # most rows per batch: a count, or a share below 1

# The client's own words, for the report.
# report: {row: customer, event: churn, events: churners, action: call}
selection: {effort: quick, candidates: [logistic_l2]}
