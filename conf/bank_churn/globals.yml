origin: Churn_Modelling.csv, the bank churn table on Kaggle
