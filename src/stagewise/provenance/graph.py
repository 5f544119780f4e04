"""The steps of a project and what each is made from, as read from the rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stagewise.config.settings import Settings


@dataclass(frozen=True)
class Step:
    name: str
    settings: Settings
    inputs: dict[str, str]
    outputs: dict[str, str]
    stamp: str
    script: Path | None = None  # none for a job of the user's own rule
    log: str = ""
    unhashed: frozenset[str] = frozenset()  # of its files, those that are temporary, ancient or remote

    @property
    def files(self) -> list[str]:
        return [*self.outputs.values(), self.stamp]

    @property
    def is_search(self) -> bool:
        return "space" in self.settings.values


class Graph:
    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.steps: dict[str, Step] = {}
        self.makers: dict[str, Step] = {}
        for step in steps:
            self.add(step)

    def add(self, step: Step) -> None:
        self.steps[step.name] = step
        self.makers |= dict.fromkeys(step.files, step)

    def parents(self, step: Step) -> list[Step]:
        makers = (self.makers[path] for path in step.inputs.values() if path in self.makers)
        return list({maker.name: maker for maker in makers}.values())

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
