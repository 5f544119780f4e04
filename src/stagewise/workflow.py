"""Where the rules are. A project's Snakefile includes them."""

from importlib import resources
from pathlib import Path


def path() -> str:
    """Return the workflow's Snakefile: the copy that a wheel holds, or else the checkout's own."""
    package = Path(str(resources.files("stagewise")))
    bundled = package / "bundled"
    return str((bundled if bundled.is_dir() else package.parents[1]) / "workflow" / "Snakefile")
