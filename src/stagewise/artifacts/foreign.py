"""Estimators that are saved as their libraries' own objects, with skops, and the types that they may hold."""

import inspect
import io
import json
import zipfile
from collections.abc import Collection, Iterator
from typing import Any

from stagewise.artifacts import pandas_objects
from stagewise.artifacts.archive import zipped
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.imports import import_object

_LOSSES = (
    *("AbsoluteError", "ExponentialLoss", "HalfBinomialLoss", "HalfGammaLoss", "HalfMultinomialLoss"),
    *("HalfPoissonLoss", "HalfSquaredError", "HuberLoss", "PinballLoss"),
)
_DISTANCES = ("Euclidean", "Manhattan", "Chebyshev", "Minkowski", "Canberra", "BrayCurtis", "Hamming", "Haversine")
# Beside skops's own list, which is of scikit-learn's estimators and of plain data. These too only hold data.
TRUSTED_CLASSES = {
    "numpy": ("dtype",),
    "collections": ("OrderedDict", "defaultdict", "Counter"),
    "functools": ("partial",),
    "scipy.interpolate._bsplines": ("BSpline", "_BSpline"),
    "sklearn.tree._tree": ("Tree",),
    "sklearn.ensemble._hist_gradient_boosting.binning": ("_BinMapper",),
    "sklearn.ensemble._hist_gradient_boosting.predictor": ("TreePredictor",),
    "sklearn._loss.loss": _LOSSES,
    "sklearn._loss._loss": tuple(f"Cy{name}" for name in _LOSSES),
    "sklearn._loss.link": ("Interval", "IdentityLink", "LogLink", "LogitLink", "HalfLogitLink", "MultinomialLogit"),
    "sklearn.neighbors._kd_tree": ("KDTree",),
    "sklearn.neighbors._ball_tree": ("BallTree",),
    "sklearn.metrics._dist_metrics": tuple(f"{name}Distance64" for name in _DISTANCES),
    "sklearn.model_selection._split": ("KFold", "StratifiedKFold"),
    "sklearn.calibration": ("_CalibratedClassifier", "_SigmoidCalibration", "_TemperatureScaling"),
    "sklearn.neural_network._stochastic_optimizers": ("AdamOptimizer", "SGDOptimizer"),
}
# HistGradientBoosting holds the first, and a spline the second. Each returns its argument as an array.
TRUSTED_FUNCTIONS = ("sklearn.utils.validation.check_array", "scipy._lib.array_api_compat.numpy._aliases.asarray")
_TRUSTED = {*TRUSTED_FUNCTIONS, *(f"{module}.{name}" for module, names in TRUSTED_CLASSES.items() for name in names)}


def dumps(estimator: Any) -> bytes:
    import skops.io

    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(pandas_objects.encoded(estimator)))) as file:
        return repacked(json.loads(file.read("schema.json")), file)


def repacked(schema: dict[str, Any], file: zipfile.ZipFile) -> bytes:
    """Return a skops file of this schema, numbered in order. skops names its parts by their addresses in memory."""
    numbers: dict[object, int] = {}
    entries = {}
    for node in _nodes(schema):
        if node["__loader__"] == "JsonNode":
            node.pop("__id__", None)
        elif "__id__" in node:
            node["__id__"] = numbers.setdefault(node["__id__"], len(numbers) + 1)
        if isinstance(name := node.get("file"), str):
            node["file"] = f"{numbers.setdefault(name, len(numbers) + 1)}.{name.rpartition('.')[2]}"
            entries[node["file"]] = file.read(name)
    return zipped({"schema.json": json.dumps(schema).encode()} | entries)


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and isinstance(value.get("__loader__"), str):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _nodes(each)


def loads(content: bytes, *, packages: Collection[str], own: Collection[str]) -> Any:
    """Load an estimator. It may also hold these packages' classes, and anything of the user's `own` modules."""
    import skops.io

    def is_trusted(name: str) -> bool:
        package = name.partition(".")[0]
        if name in _TRUSTED or package not in (*packages, *own):
            return name in _TRUSTED
        found = import_object(name)  # what a module merely imports may do anything
        return getattr(found, "__module__", "") == name.rpartition(".")[0] and (
            package in own or inspect.isclass(found)
        )

    unknown = skops.io.get_untrusted_types(data=content)
    if refused := [name for name in unknown if not is_trusted(name)]:
        raise StagewiseError(
            f"it holds {listed(refused)}, which is not safe to load. If that is a class of a package that you trust, "
            "list the package under the model's `trusted` in params.yaml."
        )
    estimator = skops.io.loads(content, trusted=unknown)
    return pandas_objects.decoded(estimator) if pandas_objects.TAG.encode() in content else estimator
