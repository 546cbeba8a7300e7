# A demo with logs: 8,000 synthetic subscribers, their invoices and their tickets.
data:
  file: data/subscribers/01_raw/subscribers_demo.csv
  target: churned
  id: customer_id
  derived:
    charge per seat: monthly_charges / seats

history:
  logs:
    invoices: {file: data/subscribers/01_raw/invoices_demo.csv, key: customer_id, time: issued}
    tickets: {file: data/subscribers/01_raw/tickets_demo.csv, key: customer_id, time: opened}
  as_of: 2026-01-01  # the outcome is that of the next 90 days

economics:
  currency: EUR
  event_cost: 6 * monthly_charges
  success_rate: 0.3
  action_cost: 15
  batch_size: 8000

report:
  title: Subscribers
  source: synthetic demo data
  row: subscriber
  event: churn
  events: churners
  action: call
  success: stay
  period: quarter
