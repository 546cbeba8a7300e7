origin: BankChurners.csv, the credit card customers table on Kaggle
