# Each amount is a number, a column, or an expression such as 6 * monthly_charges.
# Without event_cost there is no threshold and no profit, and the report gives ranking and lift.
economics:
  currency: ""
  event_cost: null     # what an event costs if nobody acts
  event_value: null    # in its place, where the event is wanted: what a sale brings in
  success_rate: 1.0    # share of events that the action prevents, or adds
  action_cost: 0       # paid for every row acted on
  false_alarm_cost: 0  # paid only when the row would have been fine
  capacity: null       # most rows per batch: a count, or a share below 1
  actions: {}          # in place of one action: {call: {action_cost: 25, success_rate: 0.3, capacity: 300}}
  budget: null         # the most that a batch's actions may cost
  batch_size: null     # rows in a usual batch; a budget, or a capacity that is a count, needs it
  rest_days: null      # nobody is acted on again sooner
