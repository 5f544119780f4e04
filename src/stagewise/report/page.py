"""Putting the page together. Its template, style and script are in the folder of this module's name."""

import json
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup, escape

from stagewise.config.params import as_list
from stagewise.core.metrics import show_score, shown_with
from stagewise.core.parallel import map_unordered
from stagewise.core.prediction import Array
from stagewise.evaluation.uncertainty import PairedTest, interval
from stagewise.provenance.stamp import Stamp, flatten
from stagewise.report import curves
from stagewise.report.figures import MARKERS, Points, class_style
from stagewise.report.findings import find_all
from stagewise.report.results import ModelResult, Results
from stagewise.report.sections import make_section


@dataclass(frozen=True)
class Gain:
    """A combiner against its best member by cross-validation. Positive is better."""

    member: str
    cv: float
    holdout: float


def gain_of(results: Results, combiner: ModelResult) -> Gain:
    best = next(model for name, model in results.models.items() if name in combiner.entry.recipe.members)
    cv, holdout = (
        results.metric.sign * (results.score(combiner, part) - results.score(best, part)) for part in ("cv", "holdout")
    )
    return Gain(best.name, cv, holdout)


def make_page(results: Results, points: Points | None, stamps: list[Stamp], workers: int) -> str:
    leader, splits, target = results.models[results.leader], results.splits, results.schema.target
    parts = results.scored_parts(leader)

    def groups(rows: Array) -> Array | None:
        return None if splits.groups is None else splits.groups[rows]

    test = PairedTest(results.scorer, *parts["cv"], groups(results.validated))
    sections = dict(
        map_unordered(
            lambda name: make_section(results, results.models[name], points, test),
            list(results.models),
            workers,
        )
    )
    learners = [name for name, model in results.models.items() if not model.entry.recipe.members]
    used = {target.name, results.schema.id, results.schema.weight, *results.schema.sources}
    return _template().render(
        results=results,
        metric=results.metric,
        metrics=shown_with(results.metric),
        target=target,
        leader=leader,
        held=len(splits.holdout),
        interval=interval(results.scorer, *parts["holdout"], groups(splits.holdout)) if leader.holdout else None,
        constant=results.constant_score(splits.holdout if leader.holdout else results.validated),
        tied=[name for name in results.models if name != leader.name and not sections[name].behind_leader],
        findings=find_all(results),
        sections=sections,
        class_key=[
            (name, class_style(label)[0], MARKERS[class_style(label)[1]]) for label, name in enumerate(target.classes)
        ],
        gains={name: gain_of(results, model) for name, model in results.models.items() if name not in learners},
        learners=learners,
        disagreement=curves.disagreement(results, learners),
        class_counts=np.bincount(results.y) if target.classes else None,
        unused=[name for name in (*results.schema.columns.header, *results.schema.unlisted) if name not in used],
        stamps=stamps,
        makers={path: stamp.step for stamp in stamps for path in stamp.outputs},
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
    environment.filters |= {
        "score": show_score,
        "signed": _signed,
        "count": "{:,}".format,
        "coded": _coded,
        "flat": flatten,
        "plain": _plain,
        "names": lambda names: " and ".join(as_list(names)),
        "made_by": lambda path, makers: makers[path],
    }
    return environment.get_template("report.html")


def _signed(value: float) -> str:
    return f"{'+' if value > 0 else ''}{show_score(round(value, 10) + 0.0)}"


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def _coded(text: str) -> Markup:
    """Return text with what is between backticks set as code."""
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if number % 2 else escape(piece)
        for number, piece in enumerate(text.split("`"))
    )
