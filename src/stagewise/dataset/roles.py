"""The columns that params.yaml names, as the table spells them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stagewise.config.params import Features, as_list
from stagewise.core.errors import StagewiseError
from stagewise.reading.header import match_name


@dataclass(frozen=True)
class Roles:
    target: str
    id: str | None
    features: list[tuple[str, str]]  # each column with its role
    group: list[str]
    time: list[str]

    @classmethod
    def of(
        cls,
        columns: Sequence[str],
        *,
        target: str,
        id: str | None,
        features: Features,
        group: str | list[str] | None,
        time: str | list[str] | None,
    ) -> Roles:
        roles = cls(
            match_name(target, columns),
            id and match_name(id, columns),
            [(match_name(name, columns), role) for name, role in features.roles()],
            [match_name(name, columns) for name in as_list(group)],
            [match_name(name, columns) for name in as_list(time)],
        )
        for name, count in Counter([*roles.listed, roles.target]).items():
            if count > 1:
                raise StagewiseError(f"params.yaml names the column {name!r} twice, in two letter cases. Keep one.")
        if roles.target in (roles.id, *roles.group, *roles.time):
            raise StagewiseError(
                f"params.yaml: the target {target!r} cannot be the id or split rows. Name another column."
            )
        return roles

    @property
    def listed(self) -> list[str]:
        return [name for name, _ in self.features]
