"""Tuned ensembles, an honest report and traceable submissions from one table.

The names listed here, and `stagewise.predict.predict`, are the public API.

>>> import stagewise
>>> project = stagewise.init("churn", train, "Churn", test=test, metric="roc_auc").run()  # doctest: +SKIP
>>> project.leaderboard()  # doctest: +SKIP
>>> project.export("model.zip")  # doctest: +SKIP
>>> stagewise.load("model.zip").predict(test)  # doctest: +SKIP
>>> stagewise.load("model.zip").explain(test)  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stagewise.core.errors import StagewiseError
    from stagewise.model.model import Model
    from stagewise.predict import load
    from stagewise.project import Project, init

__all__ = ["Model", "Project", "StagewiseError", "init", "load"]

# Each is imported when first used, so that the commands start quickly.
_HOMES = {
    "Model": "model.model",
    "Project": "project",
    "StagewiseError": "core.errors",
    "init": "project",
    "load": "predict",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stagewise' has no attribute {name!r}")
    return getattr(import_module(f"stagewise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
