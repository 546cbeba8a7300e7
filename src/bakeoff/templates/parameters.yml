# Only what differs from conf/base, where every setting is explained.
# Run with: kedro run --env {{ client }}
data:
  file: {{ settings.file }}
  target: {{ settings.target }}
  positive: {{ settings.positive }}
{%- for key, value in others.items() %}
  {{ key }}: {{ value }}
{%- endfor %}
  # Carried to the outputs, never a feature.
  id: {{ settings.id }}
  # Rows that share it stay on one side of every split. null finds a repeating key; false, never.
  group: {{ settings.group }}
  # Name a date to test on the latest rows.
  time: {{ settings.time }}
{%- if held != "[]" %}
  # No model goes live until each of these is in exclude or keep: {{ held }}
{%- endif %}
  # Columns not known at decision time.{{ " Check these strong ones: " ~ strong if strong != "[]" else "" }}
  exclude: {{ settings.exclude }}
  # Columns to use whatever the audit says.{{ " It drops these as leaks: " ~ leaks if leaks != "[]" else "" }}
  keep: {{ settings.keep }}

# Fill these in to get a threshold and a profit. Each is a number or the name of a column.
economics:
  currency: ""
  event_cost: null      # what an event costs if nobody acts
  success_rate: 1.0     # share of events that the action prevents
  action_cost: 0        # paid for every row acted on
  false_alarm_cost: 0   # paid only when the row would have been fine
  capacity: null        # most rows per batch: a count, or a share below 1

# The client's own words, for the report.
# report: {row: customer, event: churn, events: churners, action: call}
