"""A project's model, as its results hold it now."""

import json
from importlib import metadata
from pathlib import Path

from stagewise.artifacts.leaderboard import leader
from stagewise.artifacts.model_file import State, read_state
from stagewise.config import experiment
from stagewise.config.experiment import Experiment
from stagewise.core import paths
from stagewise.core.errors import StagewiseError
from stagewise.core.imports import USER_CODE
from stagewise.core.versions import distribution
from stagewise.model.card import Card, Form
from stagewise.model.model import Model
from stagewise.provenance.currency import Currency

# What predicting imports, beside the libraries of the model's own kinds.
RUNTIME = (
    "chardet",
    "clevercsv",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "python-calamine",
    "scikit-learn",
    "scipy",
    "threadpoolctl",
)


def load_saved(root: Path, name: str | None = None) -> tuple[Model, list[Path]]:
    """Return a model, by default the submitted one, and the files on which its being up to date rests."""
    root = root.resolve()
    project = experiment.load(root)
    currency = Currency(root, project)
    if not (name := name or project.params.submit.model):
        currency.require_leaderboard()
        name = leader(root / paths.LEADERBOARD)
    files = currency.files
    currency = Currency(root, project)  # whose stamps are then those of this model alone
    currency.require_model(name)
    parts = project.with_members(name)
    # The model comes first among the outputs of a refit.
    saved = {part: next(iter(currency.stamps[f"refit_{part}"].outputs)) for part in parts}
    states = {part: read_state(root / file, file) for part, file in saved.items()}
    if states[name]["about"]["schema"]["function"] != project.params.features.function:
        raise StagewiseError(f"{name} was trained with another features.function. Run `snakemake` first.")

    stamps = list(currency.stamps.values())
    made = {path for stamp in stamps for path in stamp.outputs}
    predicting = (stamp for stamp in stamps if stamp.step == "clean" or stamp.step.startswith("refit_"))
    libraries = {library for stamp in predicting for library in stamp.libraries} - {"skops"}
    libraries |= {library for state in states.values() for library in state["libraries"]}
    if any(each["form"] == "foreign" for state in states.values() for each in _estimators(state)):
        libraries.add("skops")
    card = Card(
        stagewise=metadata.version("stagewise"),
        model=name,
        parts=parts,
        form=Form(probabilities=project.probabilities, header=project.params.submit.header),
        read=project.params.read,
        metric=project.metric,
        scores=_scores(root, project, name),
        requirements=sorted(
            f"{each.name}=={each.version}" for each in map(distribution, {*RUNTIME, *libraries}) if each
        ),
        code=_user_code(
            root,
            currency,
            needed=bool(project.params.features.function)
            or any(project.entries[part].recipe.kind == "custom" for part in parts),
        ),
        reads=sorted({path for stamp in stamps for path in stamp.reads}),
        raw={
            path: digest
            for stamp in stamps
            for path, digest in (stamp.inputs | stamp.reads).items()
            if path not in made
        },
        stamps=[stamp.model_dump() for stamp in stamps],
    )
    return Model(card, states, root, str(root)), [
        root / path for path in {experiment.PARAMS_FILE, *files, *currency.files}
    ]


def _estimators(state: State) -> list[State]:
    stacker = state.get("combiner", {}).get("stacker")
    fits = state.get("fits", ())
    return (
        [stacker]
        if stacker
        else [
            *(fit["estimator"] for fit in fits),
            *(fit["learned"]["transformer"] for fit in fits if fit.get("learned")),
        ]
    )


def _user_code(root: Path, currency: Currency, *, needed: bool) -> list[str]:
    stamped = {name for stamp in currency.stamps.values() for name in stamp.code if name.startswith(f"{USER_CODE}/")}
    if stamped or not needed or "clean" in currency.stamps:
        return sorted(stamped)
    # Only the models were pulled, so which files the function imports is not known.
    files = (path.relative_to(root) for path in (root / USER_CODE).rglob("*.py"))
    return sorted(path.as_posix() for path in files if path.parts[1] != "stagewise")


def _scores(root: Path, project: Experiment, name: str) -> dict[str, dict[str, float]]:
    """Return the model's scores, or none if it has not been evaluated as it is now."""
    try:
        Currency(root, project).require_evaluation(name)
    except StagewiseError:
        return {}
    scores = json.loads((root / paths.MODELS / name / "metrics.json").read_bytes())
    return {part: scores[part] for part in ("cv", "holdout")}
