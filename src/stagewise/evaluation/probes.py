"""Made-up rows that every model predicts, so that the report needs no model: a slice and shuffled columns."""

import numpy as np
from pydantic import BaseModel

from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.prediction import Array
from stagewise.dataset.folds import Splits
from stagewise.dataset.table import Dataset
from stagewise.dataset.words import LENGTHS
from stagewise.evaluation.relevance import importances

SLICE_SIDE = 60
MOST_SHUFFLED_COLUMNS = 20
SHUFFLED_ROWS = 8_000  # over all columns
MOST_SHUFFLES = 5


class Probes(BaseModel, frozen=True):
    """The layout of the made-up rows: the slice, the `rows` as they are, then each column's shuffles of them."""

    axes: list[int]  # the two features of the slice, or none
    spans: list[tuple[float, float]]
    rows: list[int]
    columns: list[str]
    shuffles: int

    @property
    def slice_rows(self) -> int:
        return SLICE_SIDE**2 if self.axes else 0

    def shuffled(self, column: int, shuffle: int) -> slice:
        """Return where one shuffle of one column lies."""
        start = self.intact.stop + (column * self.shuffles + shuffle) * len(self.rows)
        return slice(start, start + len(self.rows))

    @property
    def intact(self) -> slice:
        return slice(self.slice_rows, self.slice_rows + len(self.rows))


def plan_probes(data: Dataset, splits: Splits, regions: list[str] | None) -> Probes:
    order = np.argsort(-importances(data, splits.train), kind="stable").tolist()
    some = data.X[data.sample(splits.train, 20_000, seed=0)]
    numbers = {
        data.features[index].name: index
        for index in sorted(order, key=lambda index: data.features[index].part in LENGTHS)
        if data.features[index].is_number and len(np.unique(some[~np.isnan(some[:, index]), index])) > 1
    }
    for name in regions or ():
        if name not in numbers:
            raise StagewiseError(
                f"params.yaml: report.regions: {name!r} is not a number feature that varies. {suggest(name, numbers)}"
            )
    axes = [numbers[name] for name in regions] if regions else sorted(list(numbers.values())[:2])
    if len(set(axes)) < 2:
        axes = []
    tail = 0 if len(data.features) == 2 else 0.01
    spans = [np.nanquantile(some[:, index], [tail, 1 - tail]) for index in axes]
    spans = [span if span[0] < span[1] else np.nanquantile(some[:, index], [0, 1]) for index, span in zip(axes, spans)]
    # The trees behind `order` read no words, so every text is shuffled.
    columns = list(dict.fromkeys(data.features[index].source for index in (*data.bags, *order)))[:MOST_SHUFFLED_COLUMNS]
    budget = SHUFFLED_ROWS // len(columns)
    rows = data.sample(splits.holdout if len(splits.holdout) else splits.train, budget, seed=0)
    return Probes(
        axes=axes,
        spans=[(low - 0.04 * (high - low), high + 0.04 * (high - low)) for low, high in spans],
        rows=rows.tolist(),
        columns=columns,
        shuffles=min(MOST_SHUFFLES, max(1, budget // len(rows))),
    )


def probe_rows(probes: Probes, data: Dataset, splits: Splits) -> Array:
    blocks = []
    if probes.axes:
        plane = np.tile(_typical_row(data, splits), (SLICE_SIDE**2, 1))
        steps = (np.arange(SLICE_SIDE) + 0.5) / SLICE_SIDE
        across, up = np.meshgrid(*(low + steps * (high - low) for low, high in probes.spans))
        plane[:, probes.axes] = np.column_stack([across.ravel(), up.ravel()])
        blocks.append(plane)
    intact = data.X[probes.rows]
    blocks.append(intact)
    random = np.random.default_rng(0)
    for column in probes.columns:
        indices = [index for index, feature in enumerate(data.features) if feature.source == column]
        for _ in range(probes.shuffles):
            block = intact.copy()
            block[:, indices] = intact[:, indices][random.permutation(len(intact))]
            blocks.append(block)
    return np.concatenate(blocks)


def _typical_row(data: Dataset, splits: Splits) -> Array:
    """Return the median of each number and the most frequent value of each category or text."""
    typical = np.full(len(data.features), np.nan)
    some = data.X[data.sample(splits.train, 20_000, seed=0)]
    for index, feature in enumerate(data.features):
        if len(known := some[~np.isnan(some[:, index]), index]):
            typical[index] = np.median(known) if feature.is_number else np.bincount(known.astype(int)).argmax()
    return typical
