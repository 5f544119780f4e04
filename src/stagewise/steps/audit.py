"""Check the data for what would make scores mislead."""

from stagewise.pipeline.job import Job
from stagewise.report.audit import audit_data
from stagewise.steps.inputs import Inputs
from stagewise.stored import read_matrix, write_json


def audit(job: Job) -> None:
    inputs = Inputs(job)
    test = read_matrix(job.inputs["test"], inputs.schema)[0] if "test" in job.inputs else None
    write_json(job.outputs["audit"], audit_data(inputs.data, inputs.splits, test))
