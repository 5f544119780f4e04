"""Ask the submitted model, and those under report.importance, what their predictions rely on."""

from collections.abc import Mapping, Sequence

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.leaderboard import leader
from stagewise.artifacts.model_file import from_state, read_state
from stagewise.artifacts.some_rows import read_rows
from stagewise.artifacts.tables import write_json
from stagewise.core.imports import user_modules
from stagewise.core.job import Job
from stagewise.dataset.matrix import Rows, to_matrix
from stagewise.dataset.schema import Schema
from stagewise.dataset.words import Bags
from stagewise.evaluation.black_box import BlackBox
from stagewise.evaluation.probing import PROBED_ROWS, probe
from stagewise.evaluation.sample import Sample
from stagewise.model.parts import predict_parts


def main(job: Job, *, submitted: str | None, others: Sequence[str], parts: Mapping[str, list[str]]) -> None:
    inputs, submitted = Inputs(job), submitted or leader(job.inputs["leaderboard"])
    _, rows = Sample.choose(inputs.splits, len(inputs.schema.features))
    X, bags = to_matrix(read_rows(job.inputs["train"], rows[:PROBED_ROWS]), inputs.schema.features)
    probes = {}
    for name in dict.fromkeys([submitted, *others]):
        box = _black_box(job, parts[name], inputs.schema, bags)
        probes[name] = probe(box, X, with_effects=name == submitted)
    write_json(job.outputs["importance"], probes)


def _black_box(job: Job, names: list[str], schema: Schema, bags: Bags) -> BlackBox:
    files = {name: job.inputs[f"{name}/model"] for name in names}
    parts = {name: from_state(read_state(file, str(file)), str(file), user_modules()) for name, file in files.items()}
    return BlackBox(lambda rows: predict_parts(parts, Rows(rows, bags), job.threads), schema)
