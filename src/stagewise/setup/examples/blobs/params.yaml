# Four overlapping blobs in a plane, so that the report can draw each model's exact decision regions.
# Data: make_blobs(400, 2, centers=4, cluster_std=3, center_box=(10, 30), random_state=20221026).
version: 1

data:
  train: data/raw/train.csv
  target: blob
  id: id
  task: classification

features:
  continuous: [x1, x2]

split: {holdout: 0.25, seed: 1992}
search: {metric: accuracy, folds: 5, seed: 2}

# Each kind searches its default grid.
models:
  decision_tree: {kind: decision_tree}
  knn: {kind: knn}
  bagging: {kind: bagging}
  random_forest: {kind: random_forest}
  adaboost: {kind: adaboost}
  gbdt: {kind: gbdt}
  xgboost: {kind: xgboost}
  average: {kind: average}
  weighted_average: {kind: weighted_average}
  majority_vote: {kind: majority_vote}
  plurality_vote: {kind: plurality_vote}
  weighted_vote: {kind: weighted_vote}
  stacking: {kind: stacking}
