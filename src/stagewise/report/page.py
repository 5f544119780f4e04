"""Putting the page together. Its templates, style and script are in the folder of this module's name."""

import json
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup, escape

from stagewise.config.params import as_list
from stagewise.core import paths
from stagewise.core.metrics import shown_with
from stagewise.provenance.stamp import Stamp, flatten
from stagewise.report import comparison, curves
from stagewise.report.advice import advise
from stagewise.report.charts import DotPlot
from stagewise.report.explanation import Explanation
from stagewise.report.findings import find_all
from stagewise.report.mistakes import TextTable, segment_table
from stagewise.report.numbers import RATE, NumberFormat, percent
from stagewise.report.results import Results
from stagewise.report.sections import make_section
from stagewise.report.thresholds import thresholds


def make_page(
    results: Results, explanations: Mapping[str, Explanation], worst: TextTable, stamps: list[Stamp], workers: int
) -> str:
    splits, target, models = results.splits, results.schema.target, results.models
    learners = [name for name, model in models.items() if not model.entry.recipe.members]
    used = {target.name, results.schema.id, results.schema.weight, *results.schema.sources}
    metrics = sorted(shown_with(results.metric), key=lambda each: each.name != results.metric.name)
    makers = {path: stamp for stamp in stamps for path in stamp.outputs}
    return _template().render(
        results=results,
        metric=results.metric,
        metrics={each.name: (each.title, results.number_of(each.name)) for each in metrics},
        score=results.number,
        target=target,
        leader=results.leader,
        submitted=results.submitted,
        submission_hash=makers[paths.SUBMISSION].outputs[paths.SUBMISSION],
        held=len(splits.holdout),
        standings=comparison.standings(results, workers),
        overlays=comparison.staged_overlays(results),
        findings=find_all(results),
        advice=list(advise(results)),
        explanations=explanations,
        worst=worst,
        segments=segment_table(results),
        thresholds=thresholds(results),
        sections={name: make_section(results, model) for name, model in models.items()},
        gains={name: comparison.gain_of(results, model) for name, model in models.items() if name not in learners},
        learners=learners,
        disagreement=curves.disagreement(results, learners),
        class_counts=np.bincount(results.y) if target.classes else None,
        unused=[name for name in (*results.schema.columns.header, *results.schema.unlisted) if name not in used],
        stamps=stamps,
        makers={path: stamp.step for path, stamp in makers.items()},
        raw={
            path: digest for each in stamps for path, digest in (each.inputs | each.reads).items() if path not in makers
        },
        libraries=dict(sorted((name, version) for stamp in stamps for name, version in stamp.libraries.items())),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stagewise.report", "page"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.tests["dot_plot"] = lambda plot: isinstance(plot, DotPlot)
    environment.filters |= {
        "rate": RATE,
        "percent": percent,
        "count": NumberFormat(0),
        "coded": _coded,
        "flat": flatten,
        "plain": _plain,
        "names": lambda names: " and ".join(as_list(names)),
        "made_by": lambda path, makers: makers[path],
    }
    return environment.get_template("report.html")


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def _coded(text: str) -> Markup:
    """Return text with what is between backticks set as code."""
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if number % 2 else escape(piece)
        for number, piece in enumerate(text.split("`"))
    )
