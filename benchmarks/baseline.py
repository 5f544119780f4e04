"""The plain script: a leak-free GridSearchCV for the named models of the project in the working directory."""

import sys
from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from stagewise.config import experiment
from stagewise.dataset.schema import Target
from stagewise.learning.estimators import build


def grid_search(project: experiment.Experiment, model: str, cores: int) -> Any:
    params, entry = project.params, project.entries[model]
    table = pd.read_csv(params.data.train)
    y = table[params.data.target]
    X, _, y, _ = train_test_split(table, y, stratify=y, test_size=params.split.holdout, random_state=params.split.seed)
    usual = SimpleImputer(strategy="most_frequent")
    scaler = {"minmax": MinMaxScaler, "standard": StandardScaler}[entry.recipe.preprocess.scale]
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(), scaler()), params.features.continuous),
        (make_pipeline(usual, scaler()), params.features.discrete),
        (
            make_pipeline(usual, OneHotEncoder(handle_unknown="ignore", sparse_output=False)),
            params.features.categorical,
        ),
    )
    estimator = build(entry.recipe, {}, Target(name=params.data.target, task="classification"))
    search = GridSearchCV(
        Pipeline([("prepare", prepare), ("model", estimator)]),
        [{f"model__{key}": values for key, values in grid.items()} for grid in entry.space.grids],
        scoring=project.metric,
        cv=StratifiedKFold(params.search.folds, shuffle=True, random_state=params.search.seed),
        n_jobs=cores,
        return_train_score=True,
        refit=False,
    )
    return search.fit(X, y)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        print(name, grid_search(experiment.load(), name, int(sys.argv[1])).best_score_)
