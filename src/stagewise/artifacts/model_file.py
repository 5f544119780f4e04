"""One saved model, `model.zip`: JSON and plain arrays, with a few made-up rows that are predicted again on loading."""

import warnings
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from stagewise.artifacts import archive, foreign, format_1
from stagewise.config.recipes import Recipe
from stagewise.core.errors import StagewiseError, describe
from stagewise.core.imports import module_of
from stagewise.core.prediction import Array, Prediction
from stagewise.core.versions import installed_version, library_version
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.matrix import Rows, without_texts
from stagewise.evaluation.drift import Profile
from stagewise.learning import portable
from stagewise.learning.adapters.plain import adapter_for
from stagewise.learning.calibration import Postprocessing
from stagewise.learning.combiners import Combiner, combiner_for
from stagewise.learning.fitting import Fit, Learner
from stagewise.learning.frames import Learned, Naming
from stagewise.learning.intervals import Intervals
from stagewise.learning.preprocess import Preprocessor, TargetScale
from stagewise.learning.text_scores import TextScorer

FORMAT = 2
CHECKED_ROWS = 32
PLAIN_BYTES = 4_000_000  # a larger model is compressed
State = dict[str, Any]


@dataclass(frozen=True)
class About:
    schema: FileSchema
    recipe: Recipe
    values: dict[str, Any]
    finish: Postprocessing


@dataclass(frozen=True)
class Part:
    """A learner, or a combiner without its members."""

    about: About
    model: Learner | Combiner
    profile: Profile | None = None
    intervals: Intervals | None = None

    def predict(self, given: Rows | Sequence[Prediction]) -> Prediction:
        """Predict from rows, or from what the members predict."""
        if isinstance(self.model, Combiner):
            assert not isinstance(given, Rows)
            return self.about.finish.apply(self.model.predict(given))
        assert isinstance(given, Rows)
        return self.about.finish.apply(self.model.predict(given.X, given.bags))


# Saving


def to_state(part: Part, given: Rows | Sequence[Prediction]) -> State:
    """Return what is saved. The made-up rows are drawn from what the model is `given`."""
    about, model, recipe = part.about, part.model, part.about.recipe
    if isinstance(model, Combiner):
        assert not isinstance(given, Rows)
        stacker = {"stacker": _saved(portable.dump(model.state["stacker"]))} if "stacker" in model.state else {}
        content: State = {"combiner": model.state | stacker}
        given = [member[:CHECKED_ROWS] for member in given]
        check: State = {"members": [vars(member) for member in given]}
        about = replace(about, values=model.values)
    else:
        assert isinstance(given, Rows)
        fits = [
            {
                "branches": fit.preprocessor.branches,
                "texts": [asdict(each) for each in fit.preprocessor.text_scorers],
                "estimator": _saved(model.adapter.dump(fit.estimator)),
                "scale": vars(fit.scale),
                "learned": _saved_learned(fit.preprocessor),
                "naming": fit.preprocessor.naming and vars(fit.preprocessor.naming),
            }
            for fit in model.fits
        ]
        content = {"fits": fits}
        drawn = np.random.default_rng(0).integers(len(given.X), size=(CHECKED_ROWS, given.X.shape[1]))
        given = without_texts(np.take_along_axis(given.X, drawn, axis=0), about.schema.features)
        check = {"rows": given.X}
    # A kind names its estimator, so no path of a module is stored for it.
    recipe = replace(
        recipe, preprocess=None, trusted=recipe.packages, estimator=recipe.estimator if recipe.kind == "custom" else ""
    )
    return {
        "format": FORMAT,
        "about": to_jsonable_python(replace(about, recipe=recipe)),
        "libraries": dict(sorted(filter(None, map(library_version, _packages(part.about.recipe))))),
        "profile": part.profile.sample if part.profile else None,
        "intervals": part.intervals and vars(part.intervals),
        "check": check | {"outputs": _outputs(part.predict(given))},
    } | content


def _saved(estimator: portable.State) -> portable.State:
    if estimator["form"] != "foreign":
        return estimator
    return {"form": "foreign", "skops": np.frombuffer(foreign.dumps(estimator["estimator"].estimator), np.uint8)}


def _saved_learned(preprocessor: Preprocessor) -> State | None:
    if not (learned := preprocessor.learned):
        return None
    transformer = _saved({"form": "foreign", "estimator": portable.Foreign(learned.transformer)})
    return {
        "transformer": transformer,
        "kept": learned.kept,
        "names": learned.names,
        "branches": preprocessor.learned_branches,
    }


def _packages(recipe: Recipe) -> set[str]:
    return {"numpy", "scipy", "sklearn", module_of(recipe.estimator).partition(".")[0], *recipe.packages} - {
        "stagewise"
    }


def _outputs(prediction: Prediction) -> Array:
    return prediction.value if prediction.proba is None else prediction.proba


def to_bytes(state: State) -> bytes:
    text, arrays = archive.pack(state)
    return archive.zipped({"model.json": text, "arrays.bin": arrays}, compressed=len(arrays) > PLAIN_BYTES)


# Loading


def read_state(file: Path | IO[bytes], name: str) -> State:
    try:
        with zipfile.ZipFile(file) as saved:
            if "schema.json" in saved.namelist():
                return format_1.migrate(saved)
            state = archive.unpack(saved.read("model.json"), saved.read("arrays.bin"))
            format = state["format"]
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, AttributeError, EOFError) as error:
        raise StagewiseError(
            f"{name} is damaged, or is not a saved model ({describe(error)}). Make it again."
        ) from None
    if format != FORMAT:
        raise StagewiseError(f"{name} has format {format}, and this Stagewise reads up to {FORMAT}. Upgrade Stagewise.")
    return state


def from_state(state: State, name: str, own: Collection[str] = ()) -> Part:
    """Return the model, once it has predicted its made-up rows as it did when saved. `own` are the user's modules."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of other versions; the check decides
            part = _build(state, own)
            if _holds(part, state):
                return part
        problem = "it would predict other numbers"
    except StagewiseError as error:
        raise StagewiseError(f"{name} cannot be loaded: {error}") from None
    except Exception as error:
        problem = describe(error)
    libraries = state.get("libraries") or {}
    if others := [
        f"{library}=={version}" for library, version in libraries.items() if installed_version(library) != version
    ]:
        raise StagewiseError(f"{name} needs {', '.join(others)}. Install that, or train it again with these versions.")
    raise StagewiseError(f"{name} cannot be loaded: {problem}. Make it again, or use another estimator.")


@cache
def _about_adapter() -> TypeAdapter[About]:
    return TypeAdapter(About)


def _build(state: State, own: Collection[str]) -> Part:
    about = _about_adapter().validate_python(state["about"])
    recipe, target = about.recipe, about.schema.target
    profile = Profile(about.schema.features, state["profile"]) if state["profile"] is not None else None

    def loaded(estimator: portable.State, whole: Collection[str] = ()) -> portable.State:
        if estimator["form"] != "foreign":
            return estimator
        found = foreign.loads(estimator["skops"].tobytes(), packages=recipe.packages, own=[*own, *whole])
        return {"form": "foreign", "estimator": portable.Foreign(found)}

    def preprocessor(fit: State) -> Preprocessor:
        plain = Preprocessor(
            fit["branches"],
            [TextScorer(**each) for each in fit["texts"]],
            naming=fit.get("naming") and Naming(**fit["naming"]),
        )
        if not (saved := fit.get("learned")):
            return plain
        learned = Learned(
            portable.load(loaded(saved["transformer"], recipe.packages)),
            about.schema.features,
            saved["kept"],
            saved["names"],
        )
        return replace(plain, learned=learned, learned_branches=saved["branches"])

    intervals = Intervals(**state["intervals"]) if state.get("intervals") else None
    if recipe.traits.combiner:
        combiner = combiner_for(recipe, about.values, target)
        combiner.state = dict(state["combiner"])
        if "stacker" in combiner.state:
            combiner.state["stacker"] = portable.load(loaded(combiner.state["stacker"]))
        return Part(about, combiner, profile, intervals)
    adapter = adapter_for(recipe, target)
    fits = [
        Fit(
            preprocessor(fit),
            adapter.load(loaded(fit["estimator"])),
            TargetScale(**fit["scale"]),
        )
        for fit in state["fits"]
    ]
    return Part(about, Learner(adapter, fits), profile, intervals)


def _holds(part: Part, state: State) -> bool:
    if not (check := state["check"]):  # format 1 had none, so its libraries' objects need the versions that made them
        minors = ((version, installed_version(library) or "") for library, version in state["libraries"].items())
        return all(then.split(".")[:2] == now.split(".")[:2] for then, now in minors)
    if "rows" in check:
        outputs = _outputs(part.predict(without_texts(check["rows"], part.about.schema.features)))
    else:
        outputs = _outputs(part.predict([Prediction(**member) for member in check["members"]]))
    return np.allclose(outputs, check["outputs"], rtol=1e-6, atol=1e-6 * np.abs(check["outputs"]).max(), equal_nan=True)
