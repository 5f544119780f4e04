"""Work that several jobs of one run would repeat, such as preprocessing a fold, is done by the first of them."""

import hashlib
import io
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from stagewise.core.atomic import replacing

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MOST_BYTES = 100_000_000  # of the arrays in a call, and in its result
BYTES_PER_SECOND = 200_000_000  # a result that is made faster than this is not worth writing

_FOLDERS: list[Path] = []


@contextmanager
def sharing_in(folder: Path) -> Iterator[None]:
    """Keep results in this folder. It must not outlive the run, since a result is known by its arguments alone."""
    _FOLDERS.append(folder.absolute())
    try:
        yield
    finally:
        _FOLDERS.pop()


def shared(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a function whose result depends only on its arguments."""

    @wraps(function)
    def once(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if not _FOLDERS or not (key := _key(function.__qualname__, arguments, options)):
            return function(*arguments, **options)
        path = _FOLDERS[-1] / key
        with suppress(FileNotFoundError):
            return pickle.loads(path.read_bytes())
        started = time.monotonic()
        result = function(*arguments, **options)
        if _parts(result, min(MOST_BYTES, BYTES_PER_SECOND * (time.monotonic() - started))):
            with suppress(OSError), replacing(path) as partial, partial.open("wb") as file:
                pickle.dump(result, file, 5)
        return result

    return once


def _key(*call: object) -> str | None:
    digest = hashlib.sha256()
    for part in (parts := _parts(call, MOST_BYTES)):
        digest.update(part)
    return digest.hexdigest() if parts else None


def _parts(value: object, most: float) -> list[memoryview]:
    """Return a value's bytes, with no array copied, or nothing if there are more than `most`."""
    buffers: list[pickle.PickleBuffer] = []
    pickler = pickle.Pickler(rest := io.BytesIO(), 5, buffer_callback=buffers.append)
    pickler.fast = True  # so that equal values give equal bytes, whichever of them are one object
    pickler.dump(value)
    parts = [rest.getbuffer(), *(buffer.raw() for buffer in buffers)]
    return parts if sum(part.nbytes for part in parts) <= most else []
