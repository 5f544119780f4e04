"""How the page writes numbers. All those of one quantity get the same decimals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stagewise.dataset.schema import Feature

MOST_DECIMALS, MOST_DIGITS = 7, 12  # past these, an exponent is shorter
YEARS = 1700, 2200  # values that all lie between these get no comma


@dataclass(frozen=True)
class NumberFormat:
    decimals: int
    grouped: bool = True

    @classmethod
    def of_scores(cls, scores: ArrayLike) -> NumberFormat:
        """Return a format with four or five digits for a typical one of these."""
        sizes = np.abs(np.asarray(scores, dtype=float))
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        power = math.floor(math.log10(np.median(sizes))) if len(sizes) else 0
        return cls(4 if -2 <= power <= 0 else max(3 - power, 0))

    @classmethod
    def of_values(cls, values: ArrayLike) -> NumberFormat:
        """Return a format for a column's values, with no more decimals than they have."""
        known = np.asarray(values, dtype=float)
        known = known[np.isfinite(known)]
        if not len(known):
            return cls(0)
        most = max(3 - math.floor(math.log10(np.ptp(known) or abs(known[0]) or 1)), 0)
        exact = (decimals for decimals in range(most) if np.allclose(known.round(decimals), known, rtol=1e-9, atol=0))
        return cls(next(exact, most), not are_years(known.min(), known.max()))

    def __call__(self, value: float | None) -> str:
        if value is None or math.isnan(value):
            return "–"
        if value and (self.decimals > MOST_DECIMALS or abs(value) >= 10**MOST_DIGITS):
            digits = (
                min(max(math.floor(math.log10(abs(value))) + self.decimals + 1, 3), 7) if math.isfinite(value) else 3
            )
            return f"{value:.{digits}g}".replace("-", "−", value < 0)
        return format(value, f"z{',' if self.grouped else ''}.{min(self.decimals, MOST_DECIMALS)}f").replace("-", "−")

    def signed(self, value: float) -> str:
        text = self(value)
        return f"+{text}" if value > 0 and text != self(0) else text


RATE = NumberFormat(4)  # precision, recall and probabilities, as the scores between 0 and 1 are written


def are_years(low: float, high: float) -> bool:
    return YEARS[0] <= low and high <= YEARS[1]


def percent(share: float) -> str:
    return f"{share:.1%}"


def feature_value(feature: Feature, value: float, number: NumberFormat) -> str:
    if np.isnan(value):
        return "blank"
    return number(value) if feature.is_number else feature.levels[int(value)]


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
