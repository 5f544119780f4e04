# The Titanic experiment. Edit this file and run `snakemake`: only what an edit affects runs again.
# Data: the passenger list of Frank Harrell and Thomas Cason, in Kaggle's split, from the R package titanic (CC0).
version: 1

data:
  train: data/raw/train.csv
  test: data/raw/test.csv
  target: Survived
  id: PassengerId
  task: classification

features:
  continuous: [Age, Fare]                # min-max scaled; gaps take the mean
  discrete: [SibSp, Parch]               # min-max scaled; gaps take the most frequent value
  categorical: [Pclass, Sex, Embarked]   # one-hot; gaps take the most frequent value

split: {holdout: 0.25, seed: 1992}       # the holdout judges the models and chooses nothing
search: {metric: accuracy, folds: 5, seed: 2}

# `fixed` and `grid` use the estimator's own parameter names. With no `grid`, a kind searches its default one.
models:
  stump:
    kind: stump
    fixed: {max_depth: 1, criterion: entropy, class_weight: balanced, random_state: 1992}
  decision_tree:
    kind: decision_tree
    fixed: {random_state: 1992}
  naive_bayes:
    kind: naive_bayes
  perceptron:
    kind: perceptron
    fixed: {random_state: 1992}
  logistic:
    kind: logistic
    fixed: {random_state: 1992}
  ridge:
    kind: ridge
    fixed: {random_state: 1992}
  linear_svm:
    kind: linear_svm
    fixed: {random_state: 1992}
  rbf_svm:
    kind: rbf_svm
    fixed: {random_state: 1992}
  knn:
    kind: knn
  bagging:
    kind: bagging
    fixed: {random_state: 1992}
  random_forest:
    kind: random_forest
    fixed: {random_state: 1992}
  extra_trees:
    kind: extra_trees
    fixed: {random_state: 1992}
  adaboost:                              # the published grid: 324 candidates
    kind: adaboost
    fixed:
      estimator__max_depth: 3
      estimator__criterion: entropy
      estimator__class_weight: balanced
      random_state: 1992
    grid:
      estimator__max_features: [0.5, 0.6, 0.7, 0.8]
      estimator__min_samples_leaf: [2, 4, 8]
      estimator__min_samples_split: [8, 16, 32]
      n_estimators: [5, 25, 50]
      learning_rate: [0.01, 0.05, 0.1]
  gbdt:                                  # the published grid: 48 candidates
    kind: gbdt
    fixed: {max_depth: 3, max_features: 0.8, n_estimators: 25, random_state: 1992}
    grid:
      min_samples_split: [2, 4, 8, 16]
      min_samples_leaf: [1, 2, 4, 8]
      learning_rate: [0.01, 0.05, 0.1]
  hist_gbdt:
    kind: hist_gbdt
    fixed: {random_state: 1992}
  xgboost:
    kind: xgboost
    fixed: {random_state: 1992}

  # Combiners. Their members are all the learners above, unless `members` lists some.
  average: {kind: average}
  weighted_average: {kind: weighted_average}
  majority_vote: {kind: majority_vote}
  plurality_vote: {kind: plurality_vote}
  weighted_vote: {kind: weighted_vote}
  stacking: {kind: stacking}
