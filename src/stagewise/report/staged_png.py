"""One ensemble's staged curves as a picture, for use outside the page."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

GREY = "#666666"
PARTS = {
    "train": ("train", "#E69F00", "--"),
    "cv": ("cross-validated", "#0072B2", "-"),
    "holdout": ("holdout", "#009E73", "-."),
}
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # a user's `$` is a dollar
}
MOST_POINTS = 300


def write_staged_png(
    path: Path, curves: Mapping[str, Sequence[float]], metric: str, stump: float, stopped_at: int | None
) -> None:
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(STYLE)  # type: ignore[arg-type]
    figure = Figure((4.2, 3.1), dpi=170)
    axes = figure.add_axes((0.18, 0.16, 0.78, 0.71))  # fixed margins are several times quicker than a layout
    length = len(curves["cv"])
    stages = np.unique(np.linspace(1, length, MOST_POINTS).round()).astype(int)
    for part, curve in curves.items():
        if not np.isnan(curve).all():
            label, colour, dash = PARTS[part]
            scores = np.asarray(curve)[stages - 1]
            axes.plot(stages, scores, dash, color=colour, label=label, marker="o", markersize=4, markevery=[-1])
    axes.axhline(stump, color=GREY, linestyle=":", linewidth=1, label="stump")
    axes.set_xlim(0, length * 1.04 + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=3))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
    axes.yaxis.set_major_formatter(lambda value, _: EngFormatter(sep="")(value) if abs(value) >= 1e4 else f"{value:g}")
    axes.set_xlabel(f"learners (boosting stopped early, after {stopped_at})" if stopped_at else "learners")
    axes.set_ylabel(metric)
    axes.xaxis.set_label_coords(0.5, -0.14)
    axes.yaxis.set_label_coords(-0.17, 0.5)
    axes.legend(loc="lower left", bbox_to_anchor=(-0.16, 1), ncols=4, columnspacing=1, handlelength=1.8)
    FigureCanvasAgg(figure).print_png(path, metadata={"Software": None})
