"""The one style of every plot, and the staged curve, which both evaluation and the report draw."""

import io
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from stagewise.core.metrics import Metric

# Okabe and Ito's colours, which colour-blind readers can tell apart. Lines also differ by dash.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#B5A600")
GREY = "#666666"
DASHES = ("-", "--", "-.", ":")
PARTS = {
    "train": ("train", COLOURS[1], "--"),
    "cv": ("cross-validated", COLOURS[0], "-"),
    "holdout": ("holdout", COLOURS[2], "-."),
}
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.5,
    "text.parse_math": False,  # a user's `$` is a dollar
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "stagewise",
}
MOST_POINTS = 300


def new_figure(
    across: str, up: str, *, width: float = 4.2, height: float = 3.1, top: float = 0.4
) -> tuple[Figure, Axes]:
    """Return a figure with fixed margins, which is several times quicker to draw than one that is laid out."""
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(STYLE)  # type: ignore[arg-type]
    figure = Figure((width, height))
    axes = figure.add_axes((0.75 / width, 0.5 / height, 1 - 0.9 / width, 1 - (0.5 + top) / height))
    for axis, label in ((axes.xaxis, across), (axes.yaxis, up)):
        axis.set_label_text(shortened(label, 45))
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: EngFormatter(sep="")(value) if abs(value) >= 1e4 else f"{value:g}")
    axes.xaxis.set_label_coords(0.5, -0.3 / (height - 0.5 - top))
    axes.yaxis.set_label_coords(-0.55 / (width - 0.9), 0.5)
    return figure, axes


def legend(axes: Axes, columns: int = 4) -> None:
    handles = [
        artist for artist in (*axes.lines, *axes.collections) if not str(artist.get_label()).startswith("_child")
    ]
    # A label that starts with an underscore would be left out.
    labels = [f"\u200b{artist.get_label()}" for artist in handles]
    axes.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(-0.16, 1),
        ncols=columns,
        columnspacing=1,
        handlelength=1.8,
        handletextpad=0.4,
    )


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - most // 2 - 1) :]}"


def staged_figure(
    curves: Mapping[str, Sequence[float]], metric: Metric, stump: float, stopped_at: int | None
) -> Figure:
    note = f" (boosting stopped early, after {stopped_at})" if stopped_at else ""
    figure, axes = new_figure(f"learners{note}", metric.title)
    for part, curve in curves.items():
        if not np.isnan(curve).all():
            label, colour, dash = PARTS[part]
            stages = np.unique(np.linspace(1, len(curve), MOST_POINTS).round()).astype(int)
            marks = {"marker": "o", "markersize": 4, "markevery": [len(stages) - 1]}
            axes.plot(stages, np.asarray(curve)[stages - 1], dash, color=colour, label=label, **marks)  # type: ignore[arg-type]
    axes.axhline(stump, color=GREY, linestyle=":", linewidth=1, label="stump")
    length = len(curves["cv"])
    axes.set_xlim(0, length * 1.04 + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    legend(axes)
    return figure


def save_png(figure: Figure, path: Path) -> None:
    figure.set_dpi(170)
    FigureCanvasAgg(figure).print_png(path, metadata={"Software": None})


def to_svg(figure: Figure) -> str:
    """Return the figure as an element for a page."""
    text = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        FigureCanvasSVG(figure).print_svg(text, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    svg = re.sub(r'(?<=<g) id="[\w.]+"', "", svg[svg.index("<svg") :])
    return re.sub(r"\s*\n\s*", " ", svg)
