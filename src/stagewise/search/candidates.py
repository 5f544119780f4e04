"""The candidates of a search, and the table of their scores."""

import json
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python
from scipy.stats import loguniform, randint, uniform
from sklearn.model_selection import ParameterGrid, ParameterSampler

from stagewise.config.params import Range
from stagewise.config.recipes import Space
from stagewise.core.errors import StagewiseError
from stagewise.core.metrics import Metric
from stagewise.core.prediction import Array
from stagewise.learning.estimators import Values
from stagewise.search.cache import Result


def list_candidates(space: Space, seed: int) -> list[Values]:
    """Return the candidates in GridSearchCV's order, or as RandomizedSearchCV draws them."""
    if space.trials:
        return []  # they are proposed as the search goes
    if space.has_ranges:
        grids = [
            {key: _distribution(each) if isinstance(each, Range) else each for key, each in grid.items()}
            for grid in space.grids
        ]
        drawn = ParameterSampler(grids, space.size, random_state=seed)
        return [
            {key: each.item() if isinstance(each, np.generic) else each for key, each in values.items()}
            for values in drawn
        ]
    grid = ParameterGrid(space.grids)
    if space.sample and space.sample < len(grid):
        return list(ParameterSampler(space.grids, space.sample, random_state=seed))
    return list(grid)


def _distribution(values: Range) -> Any:
    if values.is_whole and values.log:
        return SimpleNamespace(
            rvs=lambda random_state: round(loguniform(values.low, values.high).rvs(random_state=random_state))
        )
    if values.is_whole:
        return randint(values.low, values.high + 1)
    return loguniform(values.low, values.high) if values.log else uniform(values.low, values.high - values.low)


def spelled(values: Values) -> str:
    """Return text that tells candidates apart, 1 from 1.0 included."""
    return json.dumps(to_jsonable_python(values), sort_keys=True)


@dataclass(frozen=True)
class Scores:
    """A result per candidate and fold; None where racing had dropped the candidate."""

    candidates: list[Values]
    results: list[list[Result | None]]
    metric: Metric

    def table(self, part: str) -> Array:
        return np.array([[getattr(result, part) if result else np.nan for result in row] for row in self.results])

    def ranks(self) -> Array:
        """Return ranks from 1. Ties share a rank; failed and dropped candidates come last."""
        merits = np.nan_to_num(self.metric.sign * self.table("valid").mean(axis=1), nan=-np.inf)
        return np.sort(-merits).searchsorted(-merits) + 1

    def status(self, index: int) -> tuple[str, str]:
        """Return a word for how a candidate fared, and a reason."""
        row = [result for result in self.results[index] if result]
        if error := next((result.error for result in row if result.error), ""):
            return "failed", error
        if len(row) < len(self.results[index]):
            return "dropped", f"behind after {len(row)} of {len(self.results[index])} folds"
        if not all(result.converged for result in row):
            return "not converged", "the solver reached its limit of iterations"
        return "ok", ""

    def winner(self) -> int:
        """Return the best candidate's index. Ties go to the first."""
        index = int(self.ranks().argmin())
        if self.status(index)[0] in ("failed", "dropped"):
            reason = next(self.status(each)[1] for each in range(len(self.results)) if self.status(each)[0] == "failed")
            raise StagewiseError(f"Every candidate failed. {reason.rstrip('.')}. Correct this model in params.yaml.")
        return index
