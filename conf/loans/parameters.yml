# The default demo: 5,000 synthetic loan applications.
data:
  file: data/loans/01_raw/loans_demo.csv
  target: default
  id: application_id
  labels:
    income_kusd: Income (thousands)
    credit_score: Credit score
    debt_to_income: Debt to income
    utilization: Use of credit limits
    late_payments_2y: Late payments in two years
    employment_years: Years employed
    loan_amount_kusd: Loan amount (thousands)
    term_months: Term in months
    home_ownership: Home
    purpose: Purpose

economics:
  currency: USD
  event_cost: 8000        # a default that was approved
  false_alarm_cost: 1200  # the margin lost on a good applicant who was rejected
  batch_size: 2000

report:
  title: Loan applications
  source: synthetic demo data
  row: application
  event: default
  action: reject
  period: month
  costs: true
