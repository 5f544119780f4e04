"""Plots as plain geometry, which `page/charts.html` draws.

Positions are percentages of the plot, and the browser sets the text. So text keeps its size on a phone and on paper,
legends wrap, and colours follow the page's theme.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from stagewise.core.prediction import Array
from stagewise.report.numbers import NumberFormat, are_years

# As many as style.css and charts.html define. Colours and marks share no factor, so 40 classes all differ.
COLOURS, DASHES, MARKS = 8, 3, 5
MARGIN = 0.04
ROUND_STEPS = (1, 2, 5)


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    log: bool = False
    whole: bool = False  # its ticks are whole numbers

    @classmethod
    def around(cls, title: str, *values: ArrayLike, whole: bool = False) -> Axis:
        known = np.concatenate([np.ravel(each) for each in values], dtype=float)
        known = known[np.isfinite(known)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        flat = math.isclose(low, high, rel_tol=1e-9)
        margin = MARGIN * ((abs(high) or 1) if flat else high - low)
        return cls(title, low - margin, high + margin, whole=whole)

    def position(self, values: ArrayLike) -> Array:
        """Return percentages of the axis, to a tenth."""
        scale = np.log if self.log else np.asarray
        low, high = scale([self.low, self.high])
        return np.clip(100 * (scale(np.asarray(values)) - low) / (high - low), -1000, 1000).round(1)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Return at most so many round values, as positions and texts."""
        if self.log:
            values = [step * 10.0**power for power in range(9) for step in ROUND_STEPS]
            values = [value for value in values if self.low <= value <= self.high]
            values, decimals = values if len(values) <= most + 3 else values[:: len(ROUND_STEPS)], 0
        else:
            power = math.floor(math.log10((self.high - self.low) / most))
            power = max(power, 0) if self.whole else power
            options = (
                (self._multiples(step * 10.0**each), each) for each in (power, power + 1) for step in ROUND_STEPS
            )
            values, decimals = next((values, max(-each, 0)) for values, each in options if len(values) <= most)
        number = NumberFormat(decimals, not are_years(self.low, self.high))
        return [(float(self.position(value)), number(value)) for value in values]

    def _multiples(self, step: float) -> list[float]:
        return [step * each for each in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def unit_axis(title: str) -> Axis:
    return Axis(title, -0.02, 1.02)


@dataclass(frozen=True)
class Style:
    colour: str  # a class of style.css
    dash: int = 0
    mark: int = 0

    @classmethod
    def numbered(cls, number: int) -> Style:
        return cls(f"c{number % COLOURS}", number % DASHES, number % MARKS)


FIRST, GUIDE = Style.numbered(0), Style("guide")


@dataclass(frozen=True)
class Series:
    across: ArrayLike
    up: ArrayLike
    style: Style = FIRST
    label: str = ""  # in the legend, if any
    line: bool = True
    dots: bool = False


@dataclass(frozen=True)
class Chart:
    caption: str
    summary: str  # what it shows, for one who cannot see it
    across: Axis
    up: Axis
    series: Sequence[Series]
    areas: Sequence[tuple[Style, Array]] = field(default=())  # the cells of a grid that each fills, from bottom left

    def points(self, series: Series) -> list[tuple[float, float]]:
        """Return a series from the top left, without its undefined points."""
        across, down = self.across.position(series.across), (100 - self.up.position(series.up)).round(1)
        known = np.isfinite(across + down)
        return list(zip(across[known].tolist(), down[known].tolist()))

    def path(self, series: Series) -> str:
        return " ".join(f"{across:g},{down:g}" for across, down in self.points(series))

    @staticmethod
    def outline(cells: Array) -> str:
        """Return a path that covers the chosen cells of a grid, a run at a time."""

        def runs() -> Iterator[str]:
            for down, line in enumerate(cells[::-1]):
                for start, stop in np.flatnonzero(np.diff(line, prepend=False, append=False)).reshape(-1, 2):
                    yield f"M{start} {down}H{stop}v1H{start}z"

        return "".join(runs())


@dataclass(frozen=True)
class Span:
    """One row of a dot plot: a value, with a line from `low` to `high`."""

    label: str
    value: float
    low: float
    high: float
    chosen: bool = False


@dataclass(frozen=True)
class DotPlot:
    caption: str
    axis: Axis
    number: NumberFormat
    groups: dict[str, list[Span]]  # by heading, which may be empty

    @classmethod
    def of(cls, caption: str, title: str, number: NumberFormat, groups: dict[str, list[Span]]) -> DotPlot:
        ends = [(span.low, span.high) for spans in groups.values() for span in spans]
        return cls(caption, Axis.around(title, ends), number, groups)
