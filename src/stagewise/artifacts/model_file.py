"""Saved models: skops files, which run no code when they are loaded."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import skops.io
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from stagewise.artifacts.seal import seal
from stagewise.config.recipes import Recipe
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.imports import import_object
from stagewise.dataset.file_schema import FileSchema
from stagewise.learning.adapters.plain import adapter_for
from stagewise.learning.calibration import Postprocessing
from stagewise.learning.combiners import Combiner, combiner_for
from stagewise.learning.fitting import Fit, Learner
from stagewise.learning.preprocess import Preprocessor, TargetScale
from stagewise.learning.text_scores import TextScorer

FORMAT = 1
# Types that skops does not know, and that only hold data.
TRUSTED = (
    *("stagewise.learning.pairs.Pairs", "stagewise.learning.gaussian.GaussianProcess"),
    *("sklearn.tree._tree.", "sklearn.ensemble._hist_gradient_boosting.", "sklearn._loss.", "sklearn.neighbors._"),
    *("sklearn.metrics._dist_metrics.", "sklearn.model_selection._split.", "sklearn.calibration._"),
    *(
        "sklearn.neural_network._stochastic_optimizers.",
        "scipy.interpolate._bsplines.BSpline",
        "scipy.interpolate._bsplines._BSpline",
        "numpy.dtype",
    ),
    *(
        "scipy._lib.array_api_compat.numpy._aliases.asarray",
        "functools.partial",
        "sklearn.utils.validation.check_array",
    ),
)


@dataclass(frozen=True)
class About:
    schema: FileSchema
    recipe: Recipe
    values: dict[str, Any]
    finish: Postprocessing


@dataclass(frozen=True)
class Saved:
    about: About
    model: Learner | Combiner


def save(path: Path, saved: Saved, *, identity: str) -> None:
    content: Any
    if isinstance(model := saved.model, Combiner):
        content = model.state
    else:
        content = [
            [
                fit.preprocessor.transformer,
                model.adapter.pack(fit.estimator),
                asdict(fit.scale),
                *map(asdict, fit.preprocessor.text_scorers),
            ]
            for fit in model.fits
        ]
    about = json.dumps(to_jsonable_python(saved.about))
    skops.io.dump({"format": FORMAT, "about": about, "content": content}, path)
    seal(path, identity)


def load(path: Path, recipe: Recipe) -> Saved:
    """Load a model. Besides TRUSTED, it may hold types from the package of the estimator that params name."""
    own = (f"{recipe.estimator.replace(':', '.').partition('.')[0]}.",) if recipe.kind == "custom" else ()
    unknown = skops.io.get_untrusted_types(file=path)
    if foreign := [name for name in unknown if not (name.startswith(TRUSTED + own) and _defined_there(name))]:
        raise StagewiseError(f"{path} holds types that are not safe to load: {listed(foreign)}. Use another estimator.")
    stored = skops.io.load(path, trusted=unknown)
    if stored["format"] != FORMAT:
        raise StagewiseError(f"{path} has format {stored['format']}, and this Stagewise reads {FORMAT}. Upgrade it.")
    about = TypeAdapter(About).validate_python(json.loads(stored["about"]))
    if about.recipe.traits.combiner:
        combiner = combiner_for(about.recipe, about.values, about.schema.target)
        combiner.state = stored["content"]
        return Saved(about, combiner)
    adapter = adapter_for(about.recipe, about.schema.target)
    fits = [
        Fit(
            Preprocessor(transformer, [TextScorer(**each) for each in scored]),
            adapter.unpack(packed),
            TargetScale(**scale),
        )
        for transformer, packed, scale, *scored in stored["content"]
    ]
    return Saved(about, Learner(adapter, fits))


def _defined_there(name: str) -> bool:
    """Whether a trusted module defines this itself: what it merely imports may do anything."""
    return getattr(import_object(name), "__module__", None) == name.rpartition(".")[0]
