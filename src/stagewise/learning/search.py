"""The grid search: a flat list of fits by fold, less those that are shared or already kept."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stagewise.learning.cache import Key, Result, ScoreCache
from stagewise.learning.candidates import Scores, list_candidates, spelled
from stagewise.learning.dataset import Dataset
from stagewise.learning.splits import Splits
from stagewise.learning.sweeps.plain import sweep_for
from stagewise.learning.trials import Fold, score_candidates
from stagewise.parallel import spread
from stagewise.recipes import Recipe, Space

# Up to here every candidate keeps its predictions. Past either, only the winner is fitted again for them.
DETAILED_FITS = 12
DETAILED_VALUES = 50_000_000
PREPARED_BYTES = 500_000_000  # folds that are held preprocessed at one time
# After each fifth of the folds, a race keeps this share of the fits.
RACE_SHARES = (0.4, 0.2, 0.1)
RACE_FINALISTS = 4


@dataclass(frozen=True)
class Task:
    fold: Fold
    places: list[int]


class Search:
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
        self._sweep = sweep_for(recipe, data.target)
        self._scorer = data.target.scorer(metric)
        self.candidates = list_candidates(space, recipe.seed)
        self._values = [recipe.fixed | candidate for candidate in self.candidates]
        self._names = [spelled(values) for values in self._values]
        self._results = self._cache.load(set(self._names))
        self._everyone = range(len(self.candidates))
        self._fits = self._families(self._everyone, None)
        kept = len(self.candidates) * len(splits.out_of_fold.rows) * (1 + len(data.target.classes))
        self._detail = len(self._fits) <= DETAILED_FITS and kept <= DETAILED_VALUES
        self.computed = 0  # candidate-fold scores that were not in the cache

    def run(self) -> Scores:
        rungs, alive = self._rungs(), self._fits
        reached = dict.fromkeys(self._everyone, 0)
        for number, folds in enumerate(rungs):
            places = sorted(place for family in alive for place in family)
            self._score(places, folds, self._detail)
            reached |= dict.fromkeys(places, folds.stop)
            if number < len(rungs) - 1:
                alive = self._ahead(alive, folds.stop, RACE_SHARES[number])
        results = [
            [
                self._results[self._names[place], fold] if fold < reached[place] else None
                for fold in range(len(self._splits))
            ]
            for place in self._everyone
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

    def details(self, place: int) -> list[Result]:
        """Return a candidate's result on each fold, with its predictions and staged curve."""
        self._score([place], range(len(self._splits)), detail=True)
        return [self._results[self._names[place], fold] for fold in range(len(self._splits))]

    def _rungs(self) -> list[range]:
        folds = len(self._splits)
        step = math.ceil(folds / 5)
        racing = self._space.racing and len(self._fits) > RACE_FINALISTS
        ends = [end for end in range(step, folds, step)[: len(RACE_SHARES)] if racing]
        return [range(start, end) for start, end in zip([0, *ends], [*ends, folds])]

    def _ahead(self, families: list[list[int]], folds: int, share: float) -> list[list[int]]:
        """Keep the best fits so far, and any that ties with the leader."""

        def merit(place: int) -> float:
            mean = np.mean([self._results[self._names[place], fold].valid for fold in range(folds)])
            return -math.inf if np.isnan(mean) else self._scorer.metric.sign * float(mean)

        merits = [max(map(merit, family)) for family in families]
        keep = max(RACE_FINALISTS, math.ceil(share * len(self._fits)), merits.count(max(merits)))
        return [families[place] for place in sorted(np.argsort(np.negative(merits), kind="stable")[:keep])]

    def _families(self, places: Iterable[int], width: int | None) -> list[list[int]]:
        """Group candidates that one run of the sweep serves. Knowing the width merges more of them."""
        families = defaultdict(list)
        for place in places:
            values = self._values[place]
            shared = self._sweep.shared(values)
            own = {key: value for key, value in values.items() if key not in shared}
            families[bool(shared), spelled(own if width is None else self._sweep.effective(own, width))].append(place)
        return list(families.values())

    def _score(self, places: Sequence[int], folds: range, detail: bool) -> None:
        self._run_missing(dict.fromkeys(folds, places), detail)

    def _run_missing(self, wanted: Mapping[int, Sequence[int]], detail: bool) -> None:
        def lacks(place: int, fold: int) -> bool:
            result = self._results.get((self._names[place], fold))
            return result is None or (detail and result.prediction is None and not result.error)

        def work(task: Task) -> dict[Key, Result]:
            candidates = [self.candidates[place] for place in task.places]
            # A fold that one task has to itself is let go with it.
            fold = task.fold if "fitting" in vars(task.fold) else self._fold(task.fold.number)
            results = score_candidates(candidates, fold, self._scorer, detail=detail)
            keyed = {(self._names[place], fold.number): result for place, result in zip(task.places, results)}
            self._cache.store(keyed)
            return keyed

        missing = {fold: [place for place in places if lacks(place, fold)] for fold, places in wanted.items()}
        done, total = 0, sum(map(len, missing.values()))
        for tasks in self._waves(missing):
            for task, results in spread(work, tasks, self._workers):
                self._results |= results
                done += len(task.places)
                self._progress(done, total)
        self.computed += total

    def _fold(self, number: int) -> Fold:
        return Fold(number, self._data, self._splits, self._sweep)

    def _waves(self, missing: dict[int, list[int]]) -> Iterator[list[Task]]:
        """Yield tasks, a few folds at a time. Folds with several tasks are preprocessed before workers fork."""
        tasks: list[Task] = []
        held = 0
        for number, places in missing.items():
            fold = self._fold(number)
            families = self._families(places, None)
            if len(families) > 1:
                held += fold.prepare()
                families = self._families(places, fold.valid.shape[1])
            families.sort(key=lambda family: -max(self._sweep.cost(self.candidates[place]) for place in family))
            tasks += [Task(fold, family) for family in families]
            if held > PREPARED_BYTES and len(tasks) >= self._workers:
                yield tasks
                tasks, held = [], 0
        yield tasks
