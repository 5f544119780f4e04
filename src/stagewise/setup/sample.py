"""What a competition's sample submission shows."""

from dataclasses import dataclass

from stagewise.config.params import Submit
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.scorers import find_metric
from stagewise.dataset.schema import Target
from stagewise.dataset.submission import Layout
from stagewise.reading.header import match_name
from stagewise.reading.levels import LevelIndex, is_number
from stagewise.reading.sources import Source


@dataclass(frozen=True)
class Sample:
    source: Source

    @property
    def header(self) -> list[str]:
        return self.source.header.names

    def id(self, target: str, columns: list[str]) -> str | None:
        """Return the column that names its rows: one that the tables have too, or else its first."""
        others = [name for name in self.header if match_name(name, [target]) != target]
        known = [name for name in others if match_name(name, columns) in columns]
        return (known or others)[0] if len(self.header) > 1 else None

    def first_id(self, id: str) -> int | None:
        """Return the first id, if the ids only number the rows."""
        ids = self._cells(id)
        numbered = ids and ids[0].isdigit() and ids == [str(int(ids[0]) + row) for row in range(len(ids))]
        return int(ids[0]) if numbered else None

    def submit(self, id: str | None, target: Target, metric: str | None) -> Submit:
        """Return its header, and the form that the metric needs, or with no metric the form that it holds."""
        if id and len(self.header) == 1:
            raise StagewiseError(f"{self.source.name} has no id column, and --id names one. Leave out one of the two.")
        values = Layout.value_names(id, self.header)
        if len(values) > 1 or target.positive is None:
            probabilities = len(values) > 1
        elif metric:
            probabilities = find_metric(metric, target.task).probabilistic
        else:
            classes, cells = LevelIndex(target.classes), set(self._cells(values[0]))
            probabilities = any(is_number(cell) and classes.find(cell) is None for cell in cells)
        try:
            Layout.of_submission(id, target, probabilities, self.header)
        except StagewiseError:
            raise StagewiseError(
                f"The columns of {self.source.name} ({listed(self.header)}) do not fit the target {target.name!r}. "
                "A sample has the id, and the prediction or a column for each class."
            ) from None
        form = "probabilities" if probabilities else "labels"
        return Submit.model_validate({"header": self.header, "form": form if target.classes else None})

    def _cells(self, name: str) -> list[str]:
        return [str(cell).strip() for cell in self.source.read([name])[0].to_pylist()]
