"""Work that several jobs of one run would repeat, such as preprocessing a fold, is done by the first of them."""

import hashlib
import io
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path

from stagewise.core.atomic import replacing

MOST_BYTES = 100_000_000  # of the arrays in a call, and in its result
FOLDER_BYTES = 500_000_000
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


def shared[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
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
        _keep(result, path, most=min(MOST_BYTES, BYTES_PER_SECOND * (time.monotonic() - started)))
        return result

    return once


def _keep(result: object, path: Path, *, most: float) -> None:
    buffers: list[pickle.PickleBuffer] = []
    size = len(pickle.dumps(result, 5, buffer_callback=buffers.append)) + sum(each.raw().nbytes for each in buffers)
    if size > most:
        return
    with suppress(OSError):  # another job can work it out again
        if size + sum(each.stat().st_size for each in path.parent.glob("[!.]*")) <= FOLDER_BYTES:
            with replacing(path) as partial, partial.open("wb") as file:
                pickle.dump(result, file, 5)


def _key(*call: object) -> str | None:
    """Return a hash of a call, with no array copied, or nothing if it is too large."""
    buffers: list[pickle.PickleBuffer] = []
    pickler = pickle.Pickler(rest := io.BytesIO(), 5, buffer_callback=buffers.append)
    pickler.fast = True  # so that equal values give equal bytes, whichever of them are one object
    pickler.dump(call)
    if sum(each.raw().nbytes for each in buffers) > MOST_BYTES:
        return None
    digest = hashlib.sha256(rest.getbuffer())
    for each in buffers:
        digest.update(each.raw())
    return digest.hexdigest()
