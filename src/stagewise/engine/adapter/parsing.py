"""Reading a project's graph from its rules, outside a run."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from snakemake.api import SnakemakeApi
from snakemake.exceptions import MissingInputException, MissingRuleException
from snakemake.settings.enums import Quietness
from snakemake.settings.types import DAGSettings, OutputSettings, ResourceSettings

from stagewise.config import experiment
from stagewise.core.errors import StagewiseError, describe
from stagewise.provenance.graph import Graph


def read_graph(default_snakefile: str, target: Path | None = None) -> Graph:
    """Return the steps of the project in the working directory, with the own jobs that `all` and the target need."""
    experiment.load()  # so that a mistake in params.yaml is an error like any other
    snakefile = Path("Snakefile") if Path("Snakefile").exists() else Path(default_snakefile)
    logging.disable(logging.WARNING)
    try:
        with SnakemakeApi(OutputSettings(quiet={Quietness.ALL}, enable_file_logging=False)) as api:
            parsed = api.workflow(resource_settings=ResourceSettings(cores=1), snakefile=snakefile)
            workflow = parsed._workflow
            name = os.path.relpath(target) if target else ""
            made = [name] if any(rule.is_producer(name) for rule in workflow.rules) else []
            parsed.dag(DAGSettings(targets=frozenset([workflow.default_target, *made])))
            with suppress(MissingInputException, MissingRuleException):  # the trace names the missing file
                workflow.stagewise.review_own_rules()
            return workflow.stagewise.run.graph
    except Exception as error:
        raise StagewiseError(f"The Snakefile cannot be read: {describe(error)}. Run `snakemake -n` for more.") from None
    finally:
        logging.disable(logging.NOTSET)
