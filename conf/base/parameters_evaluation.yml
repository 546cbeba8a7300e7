shipping:
  refit_on_all_rows: false  # true ships a refit that includes the test rows, and so is untested
  trust: []                 # further types to load from a model with your own estimator
  reasons: 3                # for each row
  never_reasons: []         # columns that may be used, but never given as a reason
