"""The bundled examples."""

from collections.abc import Callable
from functools import partial
from importlib import resources
from pathlib import Path


def raw_files(example: str) -> dict[str, Callable[[Path], object]]:
    """Return a writer for each of an example's raw files."""
    if example == "blobs":
        return {"train.csv": _write_blobs}
    return {name: partial(_copy, example) for name in ("train.csv", "test.csv")}


def _copy(example: str, path: Path) -> None:
    path.write_bytes((resources.files(__name__) / example / path.name).read_bytes())


def _write_blobs(path: Path) -> None:
    from sklearn.datasets import make_blobs

    X, y = make_blobs(400, 2, centers=4, cluster_std=3, center_box=(10, 30), random_state=20221026)
    rows = (f"{number},{x1!r},{x2!r},{blob}\n" for number, ((x1, x2), blob) in enumerate(zip(X.tolist(), y), 1))
    path.write_text("id,x1,x2,blob\n" + "".join(rows))
