# Only what differs from conf/base, where every setting is explained.
# Run with: kedro run --env {{ client }}
data:
  file: {{ settings.file }}
{%- if "outcome" not in history %}
  target: {{ settings.target }}
  positive: {{ settings.positive }}
{%- endif %}
{%- for key, value in others.items() %}
  {{ key }}: {{ value }}
{%- endfor %}
  # Carried to the outputs, never a feature.
  id: {{ settings.id }}
{%- if "outcome" not in history %}
  # Rows that share it stay on one side of every split. null finds a repeating key; false, never.
  group: {{ settings.group }}
  # Name a date to test on the latest rows.
  time: {{ settings.time }}
{%- endif %}
  # Is this all the client's rows, or were some picked by their outcome, such as all events and a
  # tenth of the rest? Here {{ share }} are events. If the real rate is another, every risk and gain
  # will be wrong until you give that rate (as 0.04), or the column of how many rows each stands for.
  event_rate: {{ settings.event_rate }}
  weight: {{ settings.weight }}
{%- if held != "[]" %}
  # No model goes live until each of these is in exclude or keep: {{ held }}
{%- endif %}
  # Columns not known at decision time.{{ " Check these strong ones: " ~ strong if strong != "[]" else "" }}
  exclude: {{ settings.exclude }}
  # Columns to use whatever the audit says.{{ " It drops these as leaks: " ~ leaks if leaks != "[]" else "" }}
  keep: {{ settings.keep }}
{%- if history or logs %}

history:
{%- if logs %}
  # Features are named after their log. Where lines arrive late, add "delay_days".
  logs:
{%- for name, log in logs.items() %}
    {{ name }}: {{ log }}
{%- endfor %}
{%- endif %}
{%- for key, value in history.items() %}
  {{ key }}: {{ value }}
{%- endfor %}
{%- endif %}

# Fill these in to get a threshold and a profit. Each is a number, a column or an expression.
economics:
  currency: ""
  event_cost: null      # what an event costs if nobody acts
  event_value: null     # in its place, where the event is wanted: what a sale brings in
  success_rate: 1.0     # share of events that the action prevents, or adds
  action_cost: 0        # paid for every row acted on
  false_alarm_cost: 0   # paid only when the row would have been fine
  capacity: null        # most rows per batch: a count, or a share below 1
  budget: null          # the most that a batch's actions may cost
  batch_size: null      # rows in a usual batch; a count or a budget needs it
  # For several actions{{ ", named by the treatment's values" if "treatment" in others }}:
  # actions: {email: {action_cost: 1, success_rate: 0.05}, call: {action_cost: 25, success_rate: 0.3}}

# The client's own words, for the report.
# report: {row: customer, event: churn, events: churners, action: call, success: stay, period: month}
