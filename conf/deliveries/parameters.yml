# A demo in which acting is cheap: 900 synthetic orders.
data:
  file: data/deliveries/01_raw/deliveries_demo.csv
  target: late
  id: order_id

economics:
  currency: INR
  event_cost: 200      # a late order that the customer was not told about
  false_alarm_cost: 5  # a needless text

report:
  title: Late deliveries
  source: synthetic demo data
  row: order
  event: being late
  events: late orders
  action: text about
  costs: true
