# The default demo: 5,000 synthetic loan applications.
data:
  file: data/loans/01_raw/loans_demo.csv
  target: default
  id: application_id

economics:
  currency: USD
  event_cost: 8000        # a default that was approved
  false_alarm_cost: 1200  # the margin lost on a good applicant who was rejected

report:
  title: Loan applications
  source: synthetic demo data
  row: application
  event: default
  action: reject
  costs: true
