# Each of the four amounts is a number, a column, or an expression such as 6 * monthly_charges.
# Without event_cost there is no threshold and no profit, and the report gives ranking and lift.
economics:
  currency: ""
  event_cost: null     # what an event costs if nobody acts
  success_rate: 1.0    # share of events that the action prevents
  action_cost: 0       # paid for every row acted on
  false_alarm_cost: 0  # paid only when the row would have been fine
  capacity: null       # most rows per batch: a count, or a share below 1
  batch_size: null     # rows in a usual batch; a capacity that is a count needs it
