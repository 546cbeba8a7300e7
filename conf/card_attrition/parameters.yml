# Credit card attrition. The published study gives no amounts, so none are set.
data:
  file: data/card_attrition/01_raw/BankChurners.csv
  target: Attrition_Flag
  positive: Attrited Customer
  id: CLIENTNUM

report:
  title: Card attrition
  source: BankChurners.csv, from Kaggle
  row: customer
  event: attrition
  events: lost customers
  action: contact
