"""Noticing the files that the user's code opens, such as a lookup table, so that they count as inputs."""

import json
import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from stagewise.core import paths
from stagewise.core.imports import USER_CODE

SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/lib/", "/run/")
WRITING = os.O_WRONLY | os.O_RDWR


class ReadLog:
    """What one version of the user's code has been seen to open.

    Each file is appended as it is opened, so the log holds what forked workers and killed jobs opened too.
    """

    def __init__(self, key: str) -> None:
        self._path = Path(paths.SCRATCH, "reads", key).absolute()
        self._root = Path.cwd()
        self._seen: set[tuple[str, bool]] = set()

    def files(self, named: list[str]) -> list[str]:
        """Return the files that were read or that the code names, less those that it writes itself."""
        opened = []
        with suppress(FileNotFoundError):
            for line in self._path.read_text().splitlines():
                with suppress(ValueError):
                    opened.append(json.loads(line))
        read = {path for path, written in opened if not written} | {path for path in named if os.path.isfile(path)}  # noqa: PTH113
        return sorted(set(map(os.path.normpath, read)) - {path for path, written in opened if written})

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        _install_hook()
        _WATCHING.append(self)
        try:
            yield
        finally:
            _WATCHING.remove(self)

    def opened(self, file: str, written: bool, frame: FrameType | None) -> None:
        if (file, written) in self._seen or not self._by_user_code(frame):
            return
        self._seen.add((file, written))
        path = Path(os.path.abspath(file))  # noqa: PTH100
        inside = path.is_relative_to(self._root)
        name = path.relative_to(self._root) if inside else path
        if str(path).startswith(_installed()) or any(part.startswith((".", "__pycache__")) for part in name.parts):
            return
        is_data = path.is_file() and path.suffix not in (".py", ".pyc") and not str(path).startswith(SYSTEM)
        if (inside or is_data or written) and not path.is_dir():
            with self._path.open("a") as log:
                log.write(json.dumps([name.as_posix(), written]) + "\n")

    def _by_user_code(self, frame: FrameType | None) -> bool:
        folder = f"{self._root.resolve() / USER_CODE}{os.sep}"
        while frame:
            if frame.f_code.co_filename.startswith(folder) and not frame.f_code.co_filename.startswith(_installed()):
                return True
            frame = frame.f_back
        return False


_WATCHING: list[ReadLog] = []


@cache
def _installed() -> tuple[str, ...]:
    """Return the folders of Python, its packages and Stagewise, whose files versions stand for."""
    folders = (Path(os.__file__).parent, *site.getsitepackages(), site.getusersitepackages(), Path(__file__).parents[1])
    return tuple(f"{folder}{os.sep}" for folder in folders)


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _WATCHING and event in ("open", "sqlite3.connect") and isinstance(arguments[0], str | bytes | os.PathLike):
            written = event == "open" and bool(arguments[2] & WRITING)
            _WATCHING[-1].opened(os.fsdecode(arguments[0]), written, sys._getframe(1))

    sys.addaudithook(hook)
