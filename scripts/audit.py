"""Check the data for what would make scores mislead."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.tables import read_matrix, write_json
from stagewise.core.job import Job
from stagewise.evaluation.audit import audit_data


def main(job: Job) -> None:
    inputs = Inputs(job)
    test = read_matrix(job.inputs["test"], inputs.schema)[0] if "test" in job.inputs else None
    write_json(job.outputs["audit"], audit_data(inputs.data, inputs.splits, test))
