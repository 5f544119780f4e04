"""The installed version of a library, by the name that it is imported under."""

from contextlib import suppress
from functools import cache
from importlib import metadata

# The first one installed counts.
_DISTRIBUTIONS = {
    "sklearn": ("scikit-learn",),
    "xgboost": ("xgboost-cpu", "xgboost"),
    "python_calamine": ("python-calamine",),
}


@cache
def library_version(module: str) -> tuple[str, str] | None:
    for lookup in (lambda: _DISTRIBUTIONS.get(module, (module,)), lambda: _installed().get(module, ())):
        for distribution in lookup():
            with suppress(metadata.PackageNotFoundError):
                return _DISTRIBUTIONS.get(module, (distribution,))[-1], metadata.version(distribution)
    return None


@cache
def _installed() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


def distribution(library: str) -> metadata.Distribution | None:
    """Return what is installed under a library's name. XGBoost also comes as a build without CUDA."""
    return next((each for name in (f"{library}-cpu", library) for each in metadata.distributions(name=name)), None)


def installed_version(library: str) -> str | None:
    return found.version if (found := distribution(library)) else None
