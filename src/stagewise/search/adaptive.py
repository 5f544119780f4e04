"""A search in which Optuna's sampler proposes each candidate from the scores so far."""

import math
import warnings
from typing import Any

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from stagewise.config.params import Range
from stagewise.search.candidates import Scores
from stagewise.search.grid import GridSearch

# Trials that are proposed before any of them is scored. It is fixed, so that the number of cores changes nothing.
BATCH = 4
RANDOM_TRIALS = 8
SIZES = 8  # that stand for a range of ensemble sizes


class AdaptiveSearch(GridSearch):
    def run(self) -> Scores:
        (grid,), trials, recipe = self._space.grids, self._space.trials or 0, self._sharing.recipe
        size = self._sharing.free_size(recipe.fixed | {key: _first(values) for key, values in grid.items()})
        sizes = [{size: each} for each in _sizes(grid[size])] if size and size in grid else [{}]
        space = {key: _distribution(values) for key, values in grid.items() if key != size}
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with warnings.catch_warnings(action="ignore"):  # of options that some versions call experimental
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=RANDOM_TRIALS, seed=recipe.seed, multivariate=True, constant_liar=True
            )
        study, report = optuna.create_study(sampler=sampler, direction="maximize"), self._progress
        self._progress = lambda done, total: None
        for start in range(0, trials, BATCH):
            asked = [study.ask(space) for _ in range(min(BATCH, trials - start))]
            proposed = ({key: _value(grid[key], drawn) for key, drawn in trial.params.items()} for trial in asked)
            families = [self._add([values | each for each in sizes]) for values in proposed]
            self._score(
                sorted({index for family in families for index in family}), range(len(self._splits)), detail=False
            )
            for trial, family in zip(asked, families):
                if (best := max(self._merit(index, len(self._splits)) for index in family)) > -math.inf:
                    study.tell(trial, best)
                else:
                    study.tell(trial, state=optuna.trial.TrialState.FAIL)
            report(start + len(asked), trials)
        return self._scores(dict.fromkeys(range(len(self.candidates)), len(self._splits)))


def _value(values: list[Any] | Range, drawn: Any) -> Any:
    return drawn if isinstance(values, Range) else values[drawn]


def _first(values: list[Any] | Range) -> Any:
    return values.low if isinstance(values, Range) else values[0]


def _sizes(values: list[Any] | Range) -> list[Any]:
    if not isinstance(values, Range):
        return values
    return np.unique(np.geomspace(values.low, values.high, SIZES).round().astype(int)).tolist()


def _distribution(values: list[Any] | Range) -> Any:
    if not isinstance(values, Range):
        return CategoricalDistribution(range(len(values)))  # by index, since a value may be a list or a mapping
    if values.is_whole:
        return IntDistribution(int(values.low), int(values.high), log=values.log)
    return FloatDistribution(values.low, values.high, log=values.log)
