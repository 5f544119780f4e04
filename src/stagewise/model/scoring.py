"""Scoring models on a labelled file, with intervals, and comparing two of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from stagewise.core.digests import of_bytes
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.metrics import Scorer, show_score
from stagewise.core.prediction import Array, Prediction, concatenate
from stagewise.core.truth import Truth
from stagewise.dataset.target import labelled
from stagewise.dataset.training import read_weights
from stagewise.evaluation.scoring import all_scorers
from stagewise.evaluation.uncertainty import interval, paired_interval
from stagewise.model.model import Model
from stagewise.reading.levels import LevelIndex


@dataclass(frozen=True)
class Scored:
    """What one model predicts for a file's labelled rows."""

    model: Model
    rows: Array
    truth: Truth
    prediction: Prediction
    notes: list[str]

    @classmethod
    def of(cls, model: Model, file: Path) -> Scored:
        target, source, notes = model.schema.target, model.open(file), list[str]()
        source.require([target.name], "which the model predicts, and so is scored against")
        prediction = concatenate([batch.prediction for batch in model.batches(source, notes)])
        column = model.schema.columns.parse(source.read([target.name]), source)[target.name]
        rows = np.flatnonzero(labelled(column, target.task).to_numpy())
        if not len(rows):
            raise StagewiseError(f"{file}: {target.name!r} is blank in every row. Use `stagewise predict` for it.")
        if len(rows) < len(column):
            notes.append(f"Left out: {len(column) - len(rows):,} rows have no {target.name}.")
        column = column.take(rows)
        truth = LevelIndex(target.classes).codes(column).astype(np.intp) if target.classes else column.to_numpy()
        if target.classes and len(unknown := np.flatnonzero(truth == len(target.classes))):
            place, label = source.locate(int(rows[unknown[0]])), column[unknown[0]].as_py()
            raise StagewiseError(
                f"{file}, {place}: the model knows no class {label!r}, "
                f"only {listed(target.classes)}. Correct or remove the {len(unknown):,} such rows."
            )
        if file.is_file() and of_bytes(file) in model.card.raw.values():
            notes.append(f"{model.card.model} was trained on this very file, so its scores here are too good.")
        weights = None
        if (weight := model.schema.weight) and weight in source.header.names:
            weights = read_weights(source, source.read([weight]), weight, model.card.read).to_numpy()[rows]
        elif weight:
            notes.append(f"{file} has no {weight}, so each row counts once here, unlike in the holdout score.")
        return cls(model, rows, Truth(truth, weights), prediction[rows], notes)

    @cached_property
    def scorers(self) -> list[Scorer]:
        """Every metric of its task, the one that it was chosen by first."""
        with self.model.own_setting():
            scorers = all_scorers(self.model.schema.target, self.model.card.metric)
        return sorted(scorers, key=lambda scorer: scorer.metric.name != self.model.card.metric)


def score_table(scored: Scored, title: str) -> Iterator[str]:
    yield f"{title}, on {len(scored.rows):,} rows"
    yield _line("", "score", "95% interval", "holdout")
    for scorer in scored.scorers:
        metric = scorer.metric
        low, high = interval(scorer, scored.truth, scored.prediction)
        holdout = scored.model.card.scores.get("holdout", {}).get(metric.name)
        score = scorer(scored.truth, scored.prediction)
        yield _line(metric.title, show_score(score), f"{show_score(low)} to {show_score(high)}", show_score(holdout))


def difference_table(first: Scored, second: Scored, titles: list[str]) -> Iterator[str]:
    ours, theirs = (each.model.schema.target for each in (first, second))
    if ours.task != theirs.task or not np.array_equal(first.rows, second.rows):
        raise StagewiseError(f"{titles[0]} and {titles[1]} do not predict the same thing. Evaluate each alone.")
    if ours.positive is not None and LevelIndex(theirs.classes).find(ours.classes[ours.positive]) != theirs.positive:
        raise StagewiseError(f"{titles[0]} and {titles[1]} have different positive classes. Evaluate each alone.")
    yield f"{titles[1]} less {titles[0]}, on the same rows"
    yield _line("", "difference", "95% interval", "better")
    for metric in (scorer.metric for scorer in first.scorers):
        pairs = ((replace(each.scorers[0], metric=metric), each.truth, each.prediction) for each in (first, second))
        difference, low, high = paired_interval(*pairs)
        better = titles[int(metric.sign * difference > 0)] if low > 0 or high < 0 else "cannot tell"
        yield _line(metric.title, show_score(difference), f"{show_score(low)} to {show_score(high)}", better)


def _line(title: str, value: str, span: str, last: str) -> str:
    return f"  {title:<22}{value:>11}{span:>26}   {last}"
