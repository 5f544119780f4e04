"""The migration of a saved model from format 1, which was one skops file of scikit-learn's objects.

The file is read without its classes, so that it opens under any version of them.
"""

import io
import json
import zipfile
from functools import cache
from typing import Any

import numpy as np

from stagewise.artifacts.foreign import repacked
from stagewise.learning import portable, transforms
from stagewise.learning.gaussian import FITTED


class _Object:
    """Stands for an object of a class that is never imported: it has that class's name, and the object's attributes."""

    __slots__ = ("__dict__", "node")
    node: dict[str, Any]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


@cache
def _class(module: str, name: str) -> type[_Object]:
    return type(name, (_Object,), {"__module__": module, "__slots__": ()})


def _read(node: dict[str, Any], file: zipfile.ZipFile) -> Any:
    content = node.get("content")
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "ListNode" | "TupleNode":
            return [_read(each, file) for each in node["content"]]
        case "DictNode":
            return {key: _read(each, file) for key, each in node["content"].items()}
        case "NdArrayNode" if node["type"] == "numpy":
            array = np.load(io.BytesIO(file.read(node["file"])))
            return array if node["__class__"] == "ndarray" else array[()]
        case "NdArrayNode":
            return [_read(each, file) for each in node["content"]]
        case "ObjectNode" | "TreeNode":
            found = _class(node["__module__"], node["__class__"])()
            found.node, state = node, content and _read(content, file)
            if node["__class__"] == "BSpline":  # scipy has kept its knots in three ways
                held: Any = vars(state[0]) if isinstance(state, list) else state
                state = {"t": held["t"] if "t" in held else held["_t"]}
            vars(found).update(state if isinstance(state, dict) else {})
            return found
    return None  # types and functions, which no plain form needs


def migrate(file: zipfile.ZipFile) -> dict[str, Any]:
    """Return the model as format 2 holds it."""
    schema = json.loads(file.read("schema.json"))
    stored = _read(schema, file)
    about, content, libraries = json.loads(stored["about"]), stored["content"], {}
    kind = about["recipe"]["kind"]

    def state_of(estimator: Any) -> portable.State:
        if kind in ("lightgbm", "xgboost"):
            return {"form": kind, "model": estimator}
        if kind == "gaussian_process":
            return {"form": kind} | {name: vars(estimator)[name] for name in FITTED if name in vars(estimator)}
        if (state := portable.dump(estimator))["form"] != "foreign":
            return state
        if version := vars(estimator).get("_sklearn_version"):
            libraries["scikit-learn"] = version
        head = {key: schema[key] for key in ("protocol", "_skops_version")}
        return {"form": "foreign", "skops": np.frombuffer(repacked(estimator.node | head, file), np.uint8)}

    model: dict[str, Any]
    if isinstance(content, dict):
        model = {"combiner": content | ({"stacker": state_of(content["stacker"])} if "stacker" in content else {})}
    else:
        fits = [
            {
                "branches": transforms.branches_of(transformer),
                "texts": texts,
                "estimator": state_of(fitted),
                "scale": scale,
            }
            for transformer, fitted, scale, *texts in content
        ]
        model = {"fits": fits}
    recipe = about["recipe"]
    about["recipe"] = recipe | {"preprocess": None, "estimator": recipe["estimator"] if kind == "custom" else ""}
    return {"format": 2, "about": about, "libraries": libraries, "profile": None, "check": None} | model
