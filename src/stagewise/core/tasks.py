"""The two things that a target can ask for."""

from typing import Literal

Task = Literal["classification", "regression"]
