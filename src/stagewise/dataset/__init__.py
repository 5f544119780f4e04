"""From typed columns to features, a target, a matrix and folds."""
