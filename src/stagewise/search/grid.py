"""The grid search: a flat list of fits by fold, less those that are shared or already kept."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stagewise.config.recipes import Recipe, Space
from stagewise.core import paths
from stagewise.core.digests import of_text
from stagewise.core.job import Job
from stagewise.core.parallel import map_unordered
from stagewise.dataset.folds import Splits
from stagewise.dataset.table import Dataset
from stagewise.learning.adapters.plain import sharing_for
from stagewise.learning.estimators import Values
from stagewise.search.cache import Key, Result, ScoreCache
from stagewise.search.candidates import Scores, list_candidates, spelled
from stagewise.search.trials import Fold, score_candidates

# Up to here every candidate keeps its predictions. Past either, only the winner is fitted again for them.
DETAILED_FITS = 12
DETAILED_VALUES = 50_000_000
PREPARED_BYTES = 500_000_000  # folds that are held preprocessed at one time
# After each fifth of the folds, a race keeps this share of the fits.
RACE_SHARES = (0.4, 0.2, 0.1)
RACE_FINALISTS = 4


@dataclass(frozen=True)
class FoldWork:
    fold: Fold
    indices: list[int]


class GridSearch:
    def __init__(
        self,
        data: Dataset,
        splits: Splits,
        recipe: Recipe,
        space: Space,
        metric: str,
        *,
        cache: ScoreCache | None = None,
        workers: int = 1,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self._data, self._splits, self._space = data, splits, space
        self._cache, self._workers, self._progress = cache or ScoreCache(None), workers, progress
        self._sharing = sharing_for(recipe, data.target)
        self._scorer = data.target.scorer(metric)
        self.candidates = list_candidates(space, recipe.seed)
        self._values = [recipe.fixed | candidate for candidate in self.candidates]
        self._names = [spelled(values) for values in self._values]
        self._results = self._cache.load(None if space.trials else set(self._names))
        self._everyone = range(len(self.candidates))
        self._fits = self._families(self._everyone, None)
        kept = len(self.candidates) * len(splits.out_of_fold.rows) * (1 + len(data.target.classes))
        self._detail = len(self._fits) <= DETAILED_FITS and kept <= DETAILED_VALUES
        self.computed = 0  # candidate-fold scores that were not in the cache

    @classmethod
    def in_job(cls, job: Job, data: Dataset, splits: Splits, recipe: Recipe, space: Space, metric: str) -> GridSearch:
        """Return a search on the job's cores, which keeps its scores in the project's cache."""
        # Fixed values are left out here because each candidate's own key holds them.
        context = of_text(repr((job.origin, replace(recipe, fixed={}), metric)))
        cache = ScoreCache(Path(paths.SCORES, recipe.kind, context[:32])).claim(job.name)
        return cls(data, splits, recipe, space, metric, cache=cache, workers=job.threads, progress=job.progress)

    def run(self) -> Scores:
        rungs, alive = self._rungs(), self._fits
        reached = dict.fromkeys(self._everyone, 0)
        for number, folds in enumerate(rungs):
            indices = sorted(index for family in alive for index in family)
            self._score(indices, folds, self._detail)
            reached |= dict.fromkeys(indices, folds.stop)
            if number < len(rungs) - 1:
                alive = self._ahead(alive, folds.stop, RACE_SHARES[number])
        return self._scores(reached)

    def _add(self, candidates: list[Values]) -> list[int]:
        """Return the indices of these candidates, which join the search unless it has them."""
        indices = []
        for candidate in candidates:
            if (name := spelled(values := self._sharing.recipe.fixed | candidate)) not in self._names:
                self.candidates.append(candidate)
                self._values.append(values)
                self._names.append(name)
            indices.append(self._names.index(name))
        return indices

    def _scores(self, reached: Mapping[int, int]) -> Scores:
        """`reached` is the number of folds that each candidate was scored on."""
        results = [
            [self._results[self._names[index], fold] if fold < folds else None for fold in range(len(self._splits))]
            for index, folds in reached.items()
        ]
        return Scores(self.candidates, results, self._scorer.metric)

    def run_shard(self, number: int, count: int) -> None:
        """Put one share of the search's first round into the cache."""
        folds = self._rungs()[0]
        pairs = [(fold, family) for fold in folds for family in self._fits]
        mine = defaultdict[int, list[int]](list)
        for fold, family in pairs[number * len(pairs) // count : (number + 1) * len(pairs) // count]:
            mine[fold] += family
        self._run_missing(mine, self._detail)

    def details(self, index: int) -> list[Result]:
        """Return a candidate's result on each fold, with its predictions and staged curve."""
        self._score([index], range(len(self._splits)), detail=True)
        return [self._results[self._names[index], fold] for fold in range(len(self._splits))]

    def _rungs(self) -> list[range]:
        folds = len(self._splits)
        step = math.ceil(folds / 5)
        racing = self._space.racing and len(self._fits) > RACE_FINALISTS
        ends = [end for end in range(step, folds, step)[: len(RACE_SHARES)] if racing]
        return [range(start, end) for start, end in zip([0, *ends], [*ends, folds])]

    def _ahead(self, families: list[list[int]], folds: int, share: float) -> list[list[int]]:
        """Keep the best fits so far, and any that ties with the leader."""
        merits = [max(self._merit(index, folds) for index in family) for family in families]
        keep = max(RACE_FINALISTS, math.ceil(share * len(self._fits)), merits.count(max(merits)))
        return [families[index] for index in sorted(np.argsort(np.negative(merits), kind="stable")[:keep])]

    def _merit(self, index: int, folds: int) -> float:
        mean = np.mean([self._results[self._names[index], fold].valid for fold in range(folds)])
        return -math.inf if np.isnan(mean) else self._scorer.metric.sign * float(mean)

    def _families(self, indices: Iterable[int], width: int | None) -> list[list[int]]:
        """Group candidates that one run of the adapter serves. Knowing the width merges more of them."""
        families = defaultdict(list)
        for index in indices:
            values = self._values[index]
            shared = self._sharing.shared(values)
            own = {key: value for key, value in values.items() if key not in shared}
            families[bool(shared), spelled(own if width is None else self._sharing.effective(own, width))].append(index)
        return list(families.values())

    def _score(self, indices: Sequence[int], folds: range, detail: bool) -> None:
        self._run_missing(dict.fromkeys(folds, indices), detail)

    def _run_missing(self, wanted: Mapping[int, Sequence[int]], detail: bool) -> None:
        def lacks(index: int, fold: int) -> bool:
            result = self._results.get((self._names[index], fold))
            return result is None or (detail and result.prediction is None and not result.error)

        def work(task: FoldWork) -> dict[Key, Result]:
            candidates = [self.candidates[index] for index in task.indices]
            # A fold that one task has to itself is let go with it.
            fold = task.fold if "fitting" in vars(task.fold) else self._fold(task.fold.number)
            results = score_candidates(candidates, fold, self._scorer, detail=detail)
            keyed = {(self._names[index], fold.number): result for index, result in zip(task.indices, results)}
            self._cache.store(keyed)
            return keyed

        missing = {fold: [index for index in indices if lacks(index, fold)] for fold, indices in wanted.items()}
        done, total = 0, sum(map(len, missing.values()))
        for tasks in self._waves(missing):
            for task, results in map_unordered(work, tasks, self._workers):
                self._results |= results
                done += len(task.indices)
                self._progress(done, total)
        self.computed += total

    def _fold(self, number: int) -> Fold:
        return Fold(number, self._data, self._splits, self._sharing)

    def _waves(self, missing: dict[int, list[int]]) -> Iterator[list[FoldWork]]:
        """Yield tasks, a few folds at a time. Folds with several tasks are preprocessed before workers fork."""
        tasks: list[FoldWork] = []
        held = 0
        for number, indices in missing.items():
            fold = self._fold(number)
            families = self._families(indices, None)
            if len(families) > 1:
                held += fold.prepare()
                families = self._families(indices, fold.valid.shape[1])
            families.sort(key=lambda family: -max(self._sharing.cost(self.candidates[index]) for index in family))
            tasks += [FoldWork(fold, family) for family in families]
            if held > PREPARED_BYTES and len(tasks) >= self._workers:
                yield tasks
                tasks, held = [], 0
        yield tasks
