"""The step graph: each step's action, slice of the params, inputs and outputs. The rules are made from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from stagewise.experiment import Experiment
from stagewise.imports import module_of
from stagewise.pipeline import paths
from stagewise.pipeline.paths import of_model, of_models, processed
from stagewise.recipes import Entry

STAGES = ("prepare", "train", "report")
PLOT_KINDS = {"classification": ("roc", "confusion"), "regression": ("residuals",)}


@dataclass(frozen=True)
class Step:
    rule: str
    stage: str
    action: str  # `module.function` under stagewise.steps
    settings: dict[str, Any]  # all that the action sees of the params
    inputs: dict[str, str]
    outputs: dict[str, str]
    model: str | None = None
    raw: dict[str, str] = field(default_factory=dict)  # inputs that no step makes
    imports: tuple[str, ...] = ()  # modules that the action imports by name
    user_code: bool = False
    after: tuple[str, ...] = ()  # files to wait for, whose content does not matter

    @property
    def name(self) -> str:
        return f"{self.rule}_{self.model}" if self.model else self.rule

    @property
    def combines(self) -> bool:
        return self.action.startswith("combine.")

    @property
    def modules(self) -> tuple[str, ...]:
        return f"stagewise.steps.{self.action.rpartition('.')[0]}", *self.imports

    @property
    def stamp(self) -> str:
        folders = {
            "prepare": paths.PROCESSED,
            "train": f"{paths.MODELS}/{self.model}",
            "report": "results/stamps",
        }
        return f"{folders[self.stage]}/{self.rule}{paths.STAMP}"

    @property
    def files(self) -> list[str]:
        return [*self.outputs.values(), self.stamp]

    @property
    def log(self) -> str:
        return f"{paths.LOGS}/{self.name}.log"


class Plan:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        models = (step for name, entry in experiment.entries.items() for step in _train(name, entry, experiment))
        self.steps = {step.name: step for step in (*_prepare(experiment), *models, *_report(experiment))}
        self.makers = {path: step for step in self.steps.values() for path in step.files}

    def parents(self, step: Step) -> list[Step]:
        return list({self.makers[path].name: self.makers[path] for path in step.inputs.values()}.values())

    def lineage(self, *steps: Step) -> list[Step]:
        """Return these steps and all that they are made from, each after its parents."""
        found: dict[str, Step] = {}

        def visit(step: Step) -> None:
            if step.name not in found:
                for parent in self.parents(step):
                    visit(parent)
                found[step.name] = step

        for step in steps:
            visit(step)
        return list(found.values())


def _prepare(experiment: Experiment) -> Iterator[Step]:
    params = experiment.params
    data, search = params.data, params.search
    user_code = params.features.function is not None
    table = {"target": data.target, "id": data.id, "task": experiment.task, "features": params.features}
    keys = {"group": params.split.group, "time": params.split.time}
    later = {"copies": params.split.copies, "first_id": data.first_id}
    yield Step(
        "ingest",
        "prepare",
        "ingest.ingest",
        table | keys | {"read": params.read},
        {},
        processed("table", "columns", "intake"),
        raw={"train": data.train},
    )
    yield Step(
        "clean",
        "prepare",
        "clean.clean",
        table | keys | {"positive": data.positive} | {key: value for key, value in later.items() if value is not None},
        processed("table", "columns"),
        processed("train", "schema"),
        user_code=user_code,
    )
    if data.test:
        yield Step(
            "clean_test",
            "prepare",
            "clean_test.clean_test",
            {"read": params.read} | _form(experiment),
            processed("schema"),
            processed("test"),
            raw={"test": data.test},
            user_code=user_code,
        )
    folds = {"split": params.split, "folds": search.folds, "repeats": search.repeats, "seed": search.seed}
    yield Step("split", "prepare", "split.split", folds, processed("train", "schema"), processed("split"))
    yield Step(
        "survey",
        "prepare",
        "survey.survey",
        {"metric": experiment.metric, "regions": params.report.regions, "tune_threshold": search.tune_threshold},
        processed("train", "schema", "split"),
        processed("probes", "survey"),
    )


def _train(name: str, entry: Entry, experiment: Experiment) -> Iterator[Step]:
    recipe, params = entry.recipe, experiment.params
    table, members = processed("train", "schema", "split"), recipe.members
    action = "combine" if recipe.traits.combiner else "{}"

    def step(rule: str, settings: dict[str, Any], inputs: dict[str, str], *outputs: str, **options: Any) -> Step:
        return Step(
            rule,
            "train",
            f"{action.format(rule)}.{rule}",
            {"recipe": recipe} | settings,
            inputs,
            of_model(name, *outputs),
            model=name,
            imports=tuple(module_of(path) for path in (recipe.traits.sweep, recipe.estimator)),
            user_code=recipe.kind == "custom",
            **options,
        )

    tune = params.search.tune_threshold and recipe.kind != "majority_vote"
    yield step(
        "search",
        {"space": entry.space, "metric": experiment.metric, "tune_threshold": tune},
        table | of_models(members, "out_of_fold"),
        "search",
        "chosen",
        "out_of_fold",
        # A mistake in the test file or the report's options should show before a long search.
        after=tuple(processed("survey", *["test"] * bool(params.data.test)).values()),
    )
    chosen = table | of_model(name, "chosen") | of_models(members, "out_of_fold")
    yield step(
        "refit",
        {} if members else {"final": entry.final},
        chosen | of_models(members, "full"),
        "model",
        "full",
    )
    yield step(
        "evaluate",
        {"metric": experiment.metric},
        chosen
        | of_model(name, "out_of_fold", "full")
        | (of_models(members, "judged") or processed("probes", "survey")),
        "metrics",
        "judged",
        "notes",
        *["per_class"] * (recipe.task == "classification"),
        *["staged", "staged_plot"] * recipe.traits.staged,
    )
    if params.data.test:
        inputs = processed("test") | of_model(name, "model") | of_models(members, "test")
        yield step("submit", _form(experiment), inputs, "test", "submission")


def _form(experiment: Experiment) -> dict[str, Any]:
    return {"probabilities": experiment.probabilities, "header": experiment.params.submit.header}


def _report(experiment: Experiment) -> Iterator[Step]:
    params, names = experiment.params, list(experiment.entries)
    kinds = [(name, entry.recipe.kind) for name, entry in experiment.entries.items()]  # in order: ties go to the first
    staged = [name for name, entry in experiment.entries.items() if entry.recipe.traits.staged]
    tested = ["test"] * bool(params.data.test)
    board = {"leaderboard": paths.LEADERBOARD}
    yield Step(
        "leaderboard",
        "report",
        "leaderboard.leaderboard",
        {"metric": experiment.metric, "kinds": kinds},
        of_models(names, "metrics"),
        board | {"metrics": "results/metrics.json"},
    )
    yield Step(
        "submission",
        "report",
        "submission.submission",
        {"model": params.submit.model} | _form(experiment),
        processed("schema") | board | of_models(names if tested else [], "submission"),
        {"submission": paths.SUBMISSION},
    )
    audit = {"audit": "results/audit.json"}
    yield Step("audit", "report", "audit.audit", {}, processed("train", "schema", "split", *tested), audit)

    shown = of_models(names, "search", "chosen", "out_of_fold", "metrics", "judged", "notes") | of_models(
        staged, "staged"
    )
    shown |= processed("train", "schema", "split", "survey", "intake") | board | audit
    plots = {
        f"{name}/{kind}": f"{paths.PLOTS}/{kind}/{name}.csv" for name in names for kind in PLOT_KINDS[experiment.task]
    }
    plots |= {f"{name}/staged": f"{paths.PLOTS}/staged/{name}.csv" for name in staged}
    # The page shows the lineage, so the stamps are inputs too.
    stamps = [
        f"{paths.PROCESSED}/{rule}" for rule in ("ingest", "clean", *["clean_test"] * len(tested), "split", "survey")
    ]
    stamps += [f"{paths.MODELS}/{name}/{rule}" for name in names for rule in ("search", "refit", "evaluate")]
    yield Step(
        "render",
        "report",
        "render.render",
        {"params": params, "metric": experiment.metric, "entries": experiment.entries},
        shown | {f"stamp:{stamp}": stamp + paths.STAMP for stamp in stamps},
        {"report": paths.REPORT} | plots,
    )
