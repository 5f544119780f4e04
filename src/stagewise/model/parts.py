"""A model as its parts: the learners and combiners that it is made of."""

from collections.abc import Mapping

from stagewise.artifacts.model_file import Part
from stagewise.core.parallel import map_unordered
from stagewise.core.prediction import Prediction
from stagewise.dataset.matrix import Rows


def predict_parts(parts: Mapping[str, Part], rows: Rows, workers: int = 1) -> Prediction:
    """Return what the last part predicts. Each must come after its members."""
    learners = [name for name, part in parts.items() if not part.about.recipe.members]
    predictions = dict(map_unordered(lambda name: parts[name].predict(rows), learners, workers))
    for name, part in parts.items():
        if members := part.about.recipe.members:
            predictions[name] = part.predict([predictions[member] for member in members])
    return predictions[name]
