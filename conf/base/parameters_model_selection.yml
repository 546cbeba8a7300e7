selection:
  metric: roc_auc       # or average_precision, log_loss, brier, profit
  effort: standard      # nested cross-validation; or quick: one level, for a first look
  # Also scorecard, extra_trees, hist_gradient_boosting, mlp; and with their extras, lightgbm and catboost.
  candidates: [baseline, logistic_l2, logistic_l1, spline_logistic, tree, knn, svm, random_forest, xgboost, xgboost_pruned, xgboost_made, blend]
  prefer: simplest      # among models tied with the best; or best, or rubric
  margin: 0.005         # a difference too small to matter
  outer_folds: 5
  repeats: null         # 2, or 1 for quick runs and above 10,000 rows
  inner_folds: 3
  stratify: true
  max_rows: 50000       # larger tables are compared on a sample; finalists train on all rows
  grids: {}             # family: {setting: [values]}, over that family's own grid
  estimators: {}        # name: {type: sklearn.naive_bayes.GaussianNB, params: {}, grid: {}}
  calibration: auto     # or none, sigmoid, monotone
  explainable: false    # true rules out models that a person cannot read
  exportable: false     # true rules out models that cannot be written as SQL
  max_latency_ms: null  # rules out models that take longer to score one record
  # Weights for probability_quality, event_rate, ranking, accuracy, speed and explainability.
  rubric: null

compute:
  workers: null         # all cores
  scheduler: null       # a Dask scheduler's address
  cache: true
  cache_mb: 1000
