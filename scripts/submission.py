"""Copy the leader's submission. With no test file it is a header alone, since DVC needs the file to exist."""

import shutil

from stagewise.artifacts.leaderboard import leader
from stagewise.artifacts.tables import read_json
from stagewise.core.job import Job
from stagewise.dataset.schema import Schema
from stagewise.dataset.submission import Layout, write_header


def main(job: Job, *, model: str | None, probabilities: bool, header: list[str] | None) -> None:
    if source := job.inputs.get(f"{model or leader(job.inputs['leaderboard'])}/submission"):
        shutil.copyfile(source, job.outputs["submission"])
        return
    schema = read_json(job.inputs["schema"], Schema)
    with job.outputs["submission"].open("wb") as file:
        write_header(file, Layout.of_submission(schema.id, schema.target, probabilities, header))
