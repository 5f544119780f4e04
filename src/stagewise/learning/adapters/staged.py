"""Ensembles that grow a learner at a time: one fit serves every size."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.plain import Adapter, Score, Sharing, Trial, is_count, stops_early
from stagewise.learning.adapters.trees import effective_tree
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared

# Gives the prediction at the current stage. Most stages are never asked for, so it is lazy.
Reader = Callable[[], Prediction]
# Called after each added learner, with a reader per watched matrix.
Visit = Callable[[Sequence[Reader]], None]


class StagedAdapter(Adapter):
    size, default_size = "n_estimators", 100  # XGBoost lists None for its default

    def stages(self, estimator: Any, X: Array) -> Iterator[Reader]:
        """Yield a reader after each learner of a fitted ensemble."""
        raise NotImplementedError

    def has_stages(self, values: Values) -> bool:
        """Whether the first n learners of a larger ensemble are the ensemble of n."""
        return is_count(values.get(self.size, 1)) and not stops_early(values)

    def watch(self, estimator: Any, data: Prepared, watched: Sequence[Array], visit: Visit) -> None:
        """Fit the estimator, and visit each of its stages."""
        self.fit(estimator, data)
        for readers in zip(*(self.stages(estimator, X) for X in watched), strict=True):
            visit(readers)

    def length(self, candidate: Values) -> int:
        return (self.recipe.fixed | candidate).get(self.size, self._default_length)

    def stretched(self, candidate: Values, factor: float) -> Values:
        """Return the candidate at `factor` times its size. One that finds its own size stays as it is."""
        if not self.has_stages(self.recipe.fixed | candidate):
            return candidate
        return candidate | {self.size: max(1, round(factor * self.length(candidate)))}

    @cached_property
    def _default_length(self) -> int:
        return self.build({}).get_params().get(self.size) or self.default_size


class StagedSharing(Sharing):
    adapter: StagedAdapter

    def grow(self, candidate: Values, data: Prepared, valid: Array, visit: Visit) -> None:
        """Visit each stage on the fitting and the validation rows. No estimator need be left behind."""
        self.adapter.watch(self.adapter.build(candidate), data, (data.seen, valid), visit)

    def free_size(self, values: Values) -> str | None:
        return self.adapter.size if self.adapter.has_stages(values) else None

    def shared(self, values: Values) -> Sequence[str]:
        return (self.adapter.size,) if self.adapter.has_stages(values) else ()

    def effective(self, values: Values, width: int) -> Values:
        if self.recipe.base and self.recipe.base.startswith("sklearn.tree."):
            # Bagging may hand each tree fewer columns.
            return effective_tree(values, None if "max_features" in values else width, "estimator__")
        return values

    def cost(self, candidate: Values) -> float:
        return size if is_count(size := self.adapter.length(candidate)) else 1

    def run(self, candidates: list[Values], data: Prepared, valid: Array, curve: Score | None) -> Iterator[Trial]:
        if not self.adapter.has_stages(self.recipe.fixed | candidates[0]):
            yield from super().run(candidates, data, valid, curve)
            return
        lengths = [self.adapter.length(candidate) for candidate in candidates]
        at: dict[int, list[Prediction]] = {}
        scores: list[float] = []
        latest: Sequence[Reader] = ()
        stage = 0

        def visit(readers: Sequence[Reader]) -> None:
            nonlocal stage, latest
            stage, latest = stage + 1, readers
            if stage in lengths:
                at[stage] = [read() for read in readers]
            if curve:
                scores.append(curve(at[stage][1] if stage in at else readers[1]()))

        self.grow(candidates[lengths.index(max(lengths))], data, valid, visit)
        for index, length in enumerate(lengths):
            # An ensemble that stopped early is the same at every greater size.
            train, validated = at.get(length) or [read() for read in latest]
            yield Trial(index, train, validated, scores[:length] if curve else None)
