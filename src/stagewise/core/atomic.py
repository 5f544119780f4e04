"""Writing a file so that it is never seen half-written, and never through a link."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial-"


def partial_path(path: Path) -> Path:
    """Return a name that no other writer has, be it a thread of this process or a job on another machine."""
    return path.with_name(f"{PARTIAL}{secrets.token_hex(6)}-{path.name}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
