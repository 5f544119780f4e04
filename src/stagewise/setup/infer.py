"""Looking at the user's files, to draft their params."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from stagewise.errors import StagewiseError, listed
from stagewise.kinds import Task
from stagewise.learning.dataset import Dataset
from stagewise.learning.relevance import giveaways
from stagewise.metrics import DEFAULT_METRIC, METRICS
from stagewise.params import Features, Submit
from stagewise.reading.columns import MOSTLY, Nature, Typist
from stagewise.reading.features import decide_features, feature_column
from stagewise.reading.files import open_table
from stagewise.reading.levels import LevelIndex, level_key
from stagewise.reading.matrix import to_matrix
from stagewise.reading.sources import Source
from stagewise.reading.target import decide_target
from stagewise.reading.training import keep_labelled, target_nature
from stagewise.schema import Target
from stagewise.setup.request import Request
from stagewise.setup.roles import LeftOut, role_of
from stagewise.submission import Layout

MOST_NUMBERED_CLASSES = 15  # a target with more whole numbers than this is taken for a quantity
SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Draft:
    id: str | None
    target: Target
    metric: str
    features: Features
    left_out: dict[str, str]
    submit: Submit
    rows: int
    class_counts: list[int]
    sample: Dataset
    notes: list[str] = field(default_factory=list)


def infer(request: Request) -> Draft:
    source = open_table(request.train, request.read)
    test = open_table(request.test, request.read) if request.test else None
    sample = (
        open_table(request.sample_submission, request.read.model_construct()) if request.sample_submission else None
    )
    source.require([request.target], "which --target names")
    id = request.id or (sample.header.names[0] if sample and len(sample.header.names) > 1 else None)
    if id == request.target:
        raise StagewiseError(f"{id!r} cannot be both the target and the id. Change --id.")
    for file in filter(None, (source, test) if id else ()):
        file.require([str(id)], "which --id names" if request.id else "which is the sample submission's first column")

    raw = source.read(source.header.names)
    task = request.task or _task(Typist(source, raw, request.read), request.target)
    kept = keep_labelled(source, raw, request.target, task, request.read)
    labels = kept.typist.decide({request.target: target_nature(task)})[1][request.target]
    target = decide_target(request.target, labels, task, None)
    y = LevelIndex(target.classes).codes(labels).astype(np.intp) if target.classes else labels.to_numpy()

    others = [name for name in source.header.names if name not in (request.target, id)]
    left_out = {
        name: LeftOut("the test file does not have it") for name in others if test and name not in test.header.names
    }
    natures: dict[str, Nature] = {
        name: kept.typist.guess(name, mostly=MOSTLY) for name in others if name not in left_out
    }
    _, table = kept.typist.decide(natures)
    roles: dict[str, list[str]] = {}
    for name in natures:
        if isinstance(role := role_of(name, table[name], labels), LeftOut):
            left_out[name] = role
        else:
            roles.setdefault(role, []).append(name)
    if not roles:
        reasons = listed(f"{name} ({reason.why})" for name, reason in left_out.items())
        raise StagewiseError(f"{source.name} has no column to learn from{': ' * bool(reasons)}{reasons}. Add some.")
    notes = [kept.intake.note(request.target)] if kept.intake.unlabelled else []
    if not id and (id := next((name for name, reason in left_out.items() if reason.is_id), None)):
        notes.append(f"Took {id} as the id of each row.")

    listed_features = Features.model_validate(roles)
    data = _sample(table, y, target, listed_features)
    notes += [*_stand_ins(data), *_giveaways(data)]
    submit = _submit(sample, id, target, request.metric) if sample else Submit()
    default = DEFAULT_METRIC[task] if submit.form != "probabilities" else "roc_auc" if target.positive else "log_loss"
    return Draft(
        id=id,
        target=target,
        metric=request.metric or default,
        features=listed_features,
        left_out={
            name: reason.why
            for name, reason in left_out.items()
            if not (name in source.header.unnamed and reason.why == "it is empty")
        },
        submit=submit,
        rows=len(y),
        class_counts=np.bincount(y).tolist() if target.classes else [],
        sample=data,
        notes=notes,
    )


def _giveaways(data: Dataset) -> Iterator[str]:
    if names := giveaways(data, np.arange(len(data.y))):
        yield (
            f"Check {listed(names, most=30)}: kept, but {'each' if names[1:] else 'it'} alone predicts "
            f"{data.target.name} almost perfectly. Remove what is not known beforehand."
        )


def _stand_ins(data: Dataset) -> Iterator[str]:
    """Point out a value such as -200 or -999 that recurs far below the rest of several columns."""
    columns: dict[float, list[str]] = {}
    for feature, column in zip(data.features, data.X.T):
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(values) > 2 and counts[0] > 2 and values[0] <= -9 and values[0] < 5 * min(values[1], -1):
            columns.setdefault(values[0], []).append(feature.name)
    for value, names in columns.items():
        if len(names) > 1:
            yield (
                f"{value:g} is read as a number in {listed(names, most=3)}. "
                f"If it means a missing value, set `read: {{gaps: [{value:g}]}}` in params.yaml."
            )


def _task(typist: Typist, target: str) -> Task:
    if typist.guess(target, mostly=MOSTLY) != "number":
        return "classification"
    values = typist.decide({target: "number"})[1][target].drop_null().unique().to_numpy()
    few = len(values) <= 2 or (len(values) <= MOST_NUMBERED_CLASSES and (values == np.round(values)).all())
    return "classification" if few else "regression"


def _sample(table: pa.Table, y: np.ndarray, target: Target, listed_features: Features) -> Dataset:
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:SAMPLE_ROWS])
    some = table.take(rows)
    features = decide_features(some, listed_features)
    columns = pa.table({feature.name: feature_column(some[feature.source], feature) for feature in features})
    X, bags = to_matrix(columns, features)
    return Dataset(X, y[rows], features, target, bags)


def _submit(sample: Source, id: str | None, target: Target, metric: str | None) -> Submit:
    """Return the header and the form that a competition's sample submission shows."""
    header = sample.header.names
    if id and len(header) == 1:
        raise StagewiseError(f"{sample.name} has no id column, and --id names one. Leave out one of the two.")
    values = {level_key(str(value).strip()) for value in sample.read(header[-1:])[0].unique().to_pylist()}
    are_labels = len(header) <= 2 and values <= set(map(level_key, target.classes))
    # A sample of zeros and ones may stand for probabilities too.
    could_be_chances = values <= {"0", "1"} and metric and METRICS[metric].probabilistic and target.positive is not None
    probabilities = bool(target.classes) and (not are_labels or bool(could_be_chances))
    try:
        Layout.of_submission(id, target, probabilities, header)
    except StagewiseError:
        raise StagewiseError(
            f"The columns of {sample.name} ({listed(header)}) do not fit the target {target.name!r}. "
            "A sample has the id, then the prediction or a column for each class."
        ) from None
    return Submit(header=header, form=None if not target.classes else "probabilities" if probabilities else "labels")
