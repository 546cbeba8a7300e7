# Each published study as configuration: its `settings` replace those sections of its client's.

bank_churn_defaults:
  client: bank_churn
  settings:
    selection:
      effort: quick
      outer_folds: 10
      repeats: 2
      candidates: []
      estimators:
        plain_logistic: {type: sklearn.linear_model.LogisticRegression}
        plain_tree: {type: sklearn.tree.DecisionTreeClassifier}
        plain_forest: {type: sklearn.ensemble.RandomForestClassifier}
        plain_xgboost: {type: xgboost.XGBClassifier, params: {n_jobs: 1}}

bank_churn_tuned:
  client: bank_churn
  settings:
    selection:
      effort: quick  # the study tuned and scored on the same five folds
      prefer: best
      candidates: [random_forest, xgboost]
      grids:
        xgboost:
          n_estimators: [100, 300]
          max_depth: [3, 6]
          learning_rate: [0.05, 0.2]
          subsample: [0.8, 1]
          early_stopping_rounds: null
        random_forest:  # the study's winner
          n_estimators: 300
          max_depth: 10
          max_features: sqrt
          min_samples_leaf: 1
          max_samples: 0.63
          max_bin: 256
          refine: 1

telco:
  client: telco
  settings:
    selection:
      candidates: [xgboost]
      repeats: 1
      grids:
        xgboost: {max_depth: [2, 4, 6], reg_lambda: [1, 10], class_weight: [null, balanced]}

card_attrition:
  client: card_attrition
  settings:
    selection:
      effort: quick
      candidates: [xgboost, catboost]
      prefer: rubric
      rubric: {probability_quality: 50, event_rate: 35, accuracy: 15}

loans:
  client: loans
  settings:
    data: {file: loans.csv, target: default}
