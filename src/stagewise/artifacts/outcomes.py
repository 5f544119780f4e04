"""What a model's steps record in JSON, for later steps and the report."""

from dataclasses import dataclass
from typing import Any

from stagewise.learning.calibration import Postprocessing


@dataclass(frozen=True)
class Chosen:
    values: dict[str, Any]
    finish: Postprocessing
    curve: list[float]  # the cross-validated score after each stage


@dataclass(frozen=True)
class Notes:
    stopped_at: int | None = None  # the stage after which boosting stopped early
    shares: dict[str, float] | None = None  # a combiner's weights
