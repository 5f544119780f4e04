"""The rows that the report looks at closely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from stagewise.core.prediction import Array
from stagewise.dataset.folds import Splits
from stagewise.dataset.matrix import to_matrix
from stagewise.dataset.schema import Feature

SAMPLE_ROWS, SAMPLE_VALUES = 20_000, 4_000_000


@dataclass(frozen=True)
class Sample:
    """Some of the out-of-fold rows, in random order."""

    positions: Array  # among the out-of-fold predictions
    rows: Array
    table: pa.Table
    features: list[Feature]

    @staticmethod
    def choose(splits: Splits, width: int) -> tuple[Array, Array]:
        layout, most = splits.out_of_fold, min(SAMPLE_ROWS, SAMPLE_VALUES // width)
        positions = np.random.default_rng(0).permutation(len(layout.first_repeat))[:most]
        return positions, layout.rows[positions]

    @cached_property
    def X(self) -> Array:
        """The features, with each text left as a gap."""
        X = np.full((len(self.rows), len(self.features)), np.nan, order="F")
        plain = [index for index, feature in enumerate(self.features) if feature.role != "text"]
        X[:, plain] = to_matrix(self.table, [self.features[index] for index in plain])[0]
        return X
