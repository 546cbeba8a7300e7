# Bank churn, with the amounts and the split of the published study (docs/published.md).
data:
  file: data/bank_churn/01_raw/Churn_Modelling.csv
  target: Exited
  id: CustomerId

split:
  stratify: false

economics:
  currency: USD
  event_cost: 2000
  false_alarm_cost: 200

report:
  title: Bank churn
  source: Churn_Modelling.csv, from Kaggle
  row: customer
  event: churn
  events: churners
  action: call
