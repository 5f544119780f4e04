"""The Snakemake workflow, which a project's Snakefile includes."""

from importlib import resources


def path() -> str:
    return str(resources.files(__name__) / "Snakefile")
