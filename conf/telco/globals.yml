origin: Telco_customer_churn.xlsx, IBM's Telco customer churn sample with 33 columns
