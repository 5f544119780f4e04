"""Looking at the user's files, to draft their params."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from stagewise.config.params import Features, Read, Submit
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.metrics import DEFAULT_METRIC
from stagewise.core.prediction import Array
from stagewise.core.tasks import Task
from stagewise.dataset.features import decide_features, feature_column
from stagewise.dataset.matrix import to_matrix
from stagewise.dataset.schema import Target
from stagewise.dataset.table import Dataset
from stagewise.dataset.target import decide_target
from stagewise.dataset.training import Labelled, keep_labelled, target_nature
from stagewise.evaluation.relevance import giveaways
from stagewise.reading.cells import as_text, is_text
from stagewise.reading.columns import Columns
from stagewise.reading.files import open_table
from stagewise.reading.guessing import Guess
from stagewise.reading.header import match_name
from stagewise.reading.inference import TypeInference
from stagewise.reading.levels import LevelIndex
from stagewise.reading.sources import Renamed, Source
from stagewise.reading.spellings import Shown
from stagewise.setup import stand_ins
from stagewise.setup.request import Request
from stagewise.setup.roles import LeftOut, role_of
from stagewise.setup.sample import Sample
from stagewise.setup.signs import names_an_entity
from stagewise.setup.split import SplitChoice, Tables, choose_split, find_copies, oversampled

MOST_NUMBERED_CLASSES = 15  # a target with more whole numbers than this is taken for a quantity
SAMPLE_ROWS = 50_000

Roles = dict[str, str | LeftOut]


@dataclass(frozen=True)
class Draft:
    id: str | None
    first_id: int | None
    weight: str | None
    target: Target
    metric: str
    read: Read
    features: Features
    left_out: dict[str, str]
    split: SplitChoice
    submit: Submit
    rows: int
    sample: Dataset
    notes: list[str]


def infer(request: Request) -> Draft:
    source = open_table(request.train, request.read, [request.target])
    header, test = source.header.names, None
    if request.test:
        test = Renamed(open_table(request.test, request.read, header, source.encoding), header)
    request = request.matched(source)
    sample = Sample(open_table(request.sample_submission, Read())) if request.sample_submission else None
    id, first_id = _id(request, source, test, sample)

    raw = source.read(header)
    task = request.task or _task(TypeInference(source, raw, request.read), raw[request.target], request.target)
    kept = keep_labelled(source, raw, request.target, task, request.read)
    labels = kept.inference.decide({request.target: target_nature(task)})[1][request.target]
    target = decide_target(request.target, labels, task, request.positive, given_as="--positive")
    y = LevelIndex(target.classes).codes(labels).astype(np.intp) if target.classes else labels.to_numpy()

    untested = [name for name in header if name != target.name and test and name not in test.header.names]
    guesses = {name: kept.inference.guess(name) for name in header if name != target.name}
    columns, table, notes = _parse(kept, guesses, optional=[name for name in (id, *untested) if name in guesses])
    suspects = stand_ins.in_features(table)
    stand_in, surely = stand_ins.in_target(y, suspects) if task == "regression" else (None, False)
    if stand_in is not None and surely:
        gap = stand_ins.spelled(stand_in)
        draft = infer(replace(request, read=request.read.model_copy(update={"gaps": [*request.read.gaps, gap]})))
        note = f"{gap} lies far from the rest of {target.name}, so it is read as a missing value; see read.gaps."
        return replace(draft, notes=[note, *draft.notes])
    notes = [*kept.intake.lines(target.name), *notes, *_suspect_notes(suspects, stand_in, target.name)]

    def assign_roles(rows: pa.Table, of_rows: pa.ChunkedArray) -> Roles:
        roles: Roles = dict.fromkeys(untested, LeftOut("the test file does not have it"))
        roles |= {request.weight: LeftOut("it is the weight")} if request.weight else {}
        for name in rows.column_names:
            roles.setdefault(name, role_of(name, rows[name], of_rows, is_index=name in source.index))
        return {name: role for name, role in roles.items() if name != id}

    roles = assign_roles(table, labels)
    tables = Tables(table, _parse_test(test, columns), _listed(roles, source), y, target)
    dropping = SplitChoice()
    if not request.random_split and (copies := find_copies(tables)) and (label := oversampled(tables)):
        rows = tables.distinct_rows()
        roles = assign_roles(table.take(rows), labels.take(rows))
        tables = replace(tables.take(rows), features=_listed(roles, source))
        target = decide_target(target.name, labels.take(rows), task, request.positive, given_as="--positive")
        dropping = SplitChoice(
            {"copies": "drop"}, [f"Copies are left out, as {label!r} seems oversampled: {copies.why}."]
        )
    split = choose_split(tables, request)
    split = replace(split, keys=split.keys | dropping.keys, reasons=dropping.reasons + split.reasons)
    group = split.new_groups
    if group in tables.features and tables.features[1:] and (roles[group] == "categorical" or names_an_entity(group)):
        roles[group] = LeftOut("it names the groups, and new rows will be in new ones")
    left_out = {name: role for name, role in roles.items() if isinstance(role, LeftOut)}
    if not id and (id := next((name for name, reason in left_out.items() if reason.is_id), None)):
        notes.append(f"Took {id} as the id of each row.")

    by_role: dict[str, list[str]] = {}
    for name in _listed(roles, source):
        by_role.setdefault(str(roles[name]), []).append(name)
    features = Features.model_validate(by_role)
    data = _sample(tables.train, tables.y, target, features)
    submit = sample.submit(id, target, request.metric) if sample else Submit()
    by_form = "log_loss" if target.positive is None else "roc_auc"
    return Draft(
        id=id,
        first_id=first_id,
        weight=request.weight,
        target=target,
        metric=request.metric or (by_form if submit.form == "probabilities" else DEFAULT_METRIC[task]),
        read=request.read,
        features=features,
        left_out={
            name: reason.why
            for name, reason in left_out.items()
            if not (name in source.header.unnamed and reason.why == "it is empty")
        },
        split=split,
        submit=submit,
        rows=len(tables.y),
        sample=data,
        notes=[
            *notes,
            *_mostly_numbers({name: guesses[name] for name in roles if name not in untested}),
            *_giveaways(data),
        ],
    )


def _id(request: Request, train: Source, test: Source | None, sample: Sample | None) -> tuple[str | None, int | None]:
    """Return the id, and the first one if no file has it and the sample only numbers the rows."""
    predicted = test or train
    id = request.id or (sample and sample.id(request.target, predicted.header.names))
    if not id:
        return None, None
    id = match_name(id, predicted.header.names)
    if id == request.target:
        raise StagewiseError(f"{id!r} cannot be both the target and the id. Change --id.")
    if sample and id in sample.header and id not in predicted.header.names:
        first = sample.first_id(id)
        if first is not None:
            return id, first
    predicted.require([id], "which --id names" if request.id else "which is the sample submission's id")
    return id, None


def _task(inference: TypeInference, raw: pa.ChunkedArray, target: str) -> Task:
    if inference.guess(target).nature != "number":
        return "classification"
    texts = as_text(raw).unique().drop_null().to_pylist() if is_text(raw) else []
    if len(texts) <= MOST_NUMBERED_CLASSES and any((shown := Shown.of(text)) and not shown.exact for text in texts):
        return "classification"  # bands, such as 0-10 and 11-20
    values = inference.decide({target: "number"})[1][target].drop_null().unique().to_numpy()
    few = len(values) <= 2 or (len(values) <= MOST_NUMBERED_CLASSES and (values == np.round(values)).all())
    return "classification" if few else "regression"


def _parse(kept: Labelled, guesses: dict[str, Guess], optional: list[str]) -> tuple[Columns, pa.Table, list[str]]:
    """Type the columns. An `optional` one can only split the rows, so it is left out if it cannot be read."""
    columns, table, intake = kept.parse({name: each.nature for name, each in guesses.items() if name not in optional})
    types, typed = dict(columns.types), dict(zip(table.column_names, table.columns))
    for name in optional:
        with suppress(StagewiseError):
            more, parsed = kept.inference.decide({name: guesses[name].nature})
            types[name], typed[name] = more.types[name], parsed[name]
    return columns.model_copy(update={"types": types}), pa.table(typed), intake.notes


def _parse_test(test: Source | None, columns: Columns) -> pa.Table:
    """Return the test file's columns that can be read. The run names the cell that spoils any other."""
    typed = {}
    if test and len(raw := test.read([name for name in columns.types if name in test.header.names])):
        for name in raw.column_names:
            with suppress(StagewiseError):
                typed[name] = columns.parse(raw.select([name]), test)[name]
    return pa.table(typed)


def _listed(roles: Roles, source: Source) -> list[str]:
    if not (names := [name for name, role in roles.items() if isinstance(role, str)]):
        reasons = listed(f"{name} ({role.why})" for name, role in roles.items() if isinstance(role, LeftOut))
        raise StagewiseError(f"{source.name} has no column to learn from{': ' if reasons else ''}{reasons}. Add some.")
    return names


def _suspect_notes(suspects: dict[float, list[str]], in_target: float | None, target: str) -> Iterator[str]:
    columns = {value: names for value, names in suspects.items() if len(names) > 1}
    for value, names in (columns | ({} if in_target is None else {in_target: [target]})).items():
        yield (
            f"{stand_ins.spelled(value)} is read as a number in {listed(names, most=3)}. "
            f"If it means a missing value, set `read: {{gaps: [{stand_ins.spelled(value)}]}}` in params.yaml."
        )


def _mostly_numbers(guesses: dict[str, Guess]) -> Iterator[str]:
    for name, guess in guesses.items():
        if guess.nature == "text" and guess.share > 0.5 and guess.odd:
            yield (
                f"{name} is {min(guess.share, 0.99):.0%} numbers, but is not read as one, for values such as "
                f"{guess.odd[:40]!r}. If they mean a missing value, run init again with --gap for each."
            )


def _giveaways(data: Dataset) -> Iterator[str]:
    if names := giveaways(data, np.arange(len(data.y))):
        yield (
            f"Check {listed(names, most=30)}: kept, but {'each' if names[1:] else 'it'} alone predicts "
            f"{data.target.name} almost perfectly. Remove what is not known beforehand."
        )


def _sample(table: pa.Table, y: Array, target: Target, listed_features: Features) -> Dataset:
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:SAMPLE_ROWS])
    some = table.take(rows)
    features = decide_features(some, listed_features.roles())
    columns = pa.table({feature.name: feature_column(some[feature.source], feature) for feature in features})
    X, bags = to_matrix(columns, features)
    return Dataset(X, y[rows], features, target, bags)
