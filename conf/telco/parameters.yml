# Telco churn. The published study gives no amounts, so none are set.
data:
  file: data/telco/01_raw/Telco_customer_churn.xlsx
  target: Churn Value
  id: CustomerID
  exclude: [CLTV]  # another model's prediction

report:
  title: Telco churn
  source: IBM's Telco customer churn sample
  row: customer
  event: churn
  events: churners
  action: contact
