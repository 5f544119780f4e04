"""The two things that a target can ask for, and how hard to try."""

from typing import Literal

Task = Literal["classification", "regression"]
EFFORTS = ("quick", "standard", "thorough")
