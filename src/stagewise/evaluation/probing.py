"""What a model relies on, and how its leading columns move its prediction."""

from dataclasses import dataclass

from stagewise.core.prediction import Array
from stagewise.evaluation.black_box import BlackBox
from stagewise.evaluation.effects import Effect, effects
from stagewise.evaluation.importance import importance

PROBED_ROWS = 1_000
MOST_COLUMNS, MOST_EFFECTS = 20, 6


@dataclass(frozen=True)
class Probe:
    importance: dict[str, float]
    effects: list[Effect]


def probe(box: BlackBox, X: Array, *, with_effects: bool) -> Probe:
    """`X` holds the first rows of the sample."""
    moves = importance(box, X, MOST_COLUMNS)
    leading = [name for name, move in moves.items() if move > 0][:MOST_EFFECTS] if with_effects else []
    return Probe(moves, effects(box, X, leading))
