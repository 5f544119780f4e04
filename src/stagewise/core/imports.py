"""Importing what params.yaml names: a library's class, or code under the project's `src/`."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import EXTENSION_SUFFIXES, SOURCE_SUFFIXES, ExtensionFileLoader, FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from stagewise.core.errors import StagewiseError, describe, suggest

USER_CODE = "src"


def module_of(path: str) -> str:
    """Return the module of `module.name` or `module:name`."""
    return path.replace(":", ".").rpartition(".")[0]


def import_object(path: str) -> Any:
    module_name = module_of(path)
    name = path[len(module_name) + 1 :]
    if not module_name:
        raise StagewiseError(f"{path!r} is not an import path. Write it as module.name.")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise StagewiseError(
            f"Cannot import {path}: there is no module {error.name!r}. Install its package, "
            f"or put your own module in {USER_CODE}/."
        ) from None
    except Exception as error:
        raise StagewiseError(f"Cannot import {path}: {describe(error)}. Correct {module_name}.") from None
    if not hasattr(module, name):
        public = [other for other in dir(module) if not other.startswith("_")]
        raise StagewiseError(f"{module_name} has no {name!r}. {suggest(name, public)}")
    return getattr(module, name)


class _FromSource(SourceFileLoader):
    """Neither reads nor writes bytecode, which Python trusts whenever its source has the same size and second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def user_modules(root: Path = Path()) -> set[str]:
    """Return the top-level modules and packages under the project's `src/`."""
    entries = (root / USER_CODE).glob("[!.]*")
    return {path.stem for path in entries if path.suffix == ".py" or path.is_dir()} - {"stagewise", "__pycache__"}


class UserCode:
    """One project's `src/`. Its modules are known only while it is active, so two may each have a `features`."""

    def __init__(self, root: Path) -> None:
        self._root, self._folder = root.resolve(), (root / USER_CODE).resolve()
        self._names = user_modules(root)
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def active(self) -> Iterator[None]:
        """Import from this `src/`, and not from the project's other folders, which stamps do not track."""
        path, others = sys.path[:], self._take_modules()
        sys.path[:] = [str(self._folder), *(entry for entry in path if Path(entry).absolute() != self._root)]
        sys.path_hooks.insert(0, self._finder)
        sys.modules.update(self._modules)
        self._forget_finders()
        try:
            yield
        finally:
            sys.path[:] = path
            sys.path_hooks.remove(self._finder)
            self._modules = self._take_modules()
            sys.modules.update(others)
            self._forget_finders()

    def _take_modules(self) -> dict[str, ModuleType]:
        # A folder with no __init__.py does not hide an installed package of its name.
        tops = {name for name in self._names & sys.modules.keys() if not self._is_installed(name)}
        return {name: sys.modules.pop(name) for name in list(sys.modules) if tops and name.partition(".")[0] in tops}

    def _is_installed(self, name: str) -> bool:
        file = getattr(sys.modules[name], "__file__", None) or ""
        return name in sys.stdlib_module_names or (
            file.startswith(sys.prefix) and not file.startswith(str(self._folder))
        )

    def _finder(self, entry: str) -> FileFinder:
        if not Path(entry).is_relative_to(self._folder) or Path(entry).is_relative_to(self._folder / "stagewise"):
            raise ImportError
        return FileFinder(entry, (ExtensionFileLoader, EXTENSION_SUFFIXES), (_FromSource, SOURCE_SUFFIXES))

    def _forget_finders(self) -> None:
        for entry in [entry for entry in list(sys.path_importer_cache) if entry.startswith(str(self._folder))]:
            del sys.path_importer_cache[entry]
