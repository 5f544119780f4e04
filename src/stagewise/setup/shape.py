"""What decides which models suit a table, and how large they may be."""

from dataclasses import dataclass

from stagewise.learning.preprocess import repeating
from stagewise.setup.infer import Draft

SMALL_ROWS, LARGE_ROWS = 5_000, 200_000
MANY_CLASSES = 8
WIDE_COLUMNS = 300
ID_VALUES = 100  # whole numbers that repeat may be ids, past the range of ages and percentages
MOST_ENCODED = 40  # columns made of such numbers, which are encoded once per class


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    classes: int
    numeric_ids: bool
    only_text: bool  # free text, and one other column at most
    amounts: bool  # a regression of positive values with a long upper tail

    @classmethod
    def of(cls, draft: Draft) -> Shape:
        y, classes = draft.sample.y, len(draft.target.classes)
        counts = repeating(draft.sample.X, draft.sample.features).values()
        encoded = len(counts) * (classes if classes > 2 else 1)
        ids = any(count > ID_VALUES for count in counts) and encoded <= MOST_ENCODED
        skewed = not classes and ((y - y.mean()) ** 3).mean() > 0.5 * y.std() ** 3
        amounts = bool(skewed and y.min() > 0 and draft.metric != "rmsle")
        features = draft.sample.features
        texts = {feature.source for feature in features if feature.role == "text"}
        only_text = bool(texts) and len({feature.source for feature in features} - texts) < 2
        return cls(draft.rows, len(features), classes, ids, only_text, amounts)

    @property
    def small(self) -> bool:
        return self.rows < SMALL_ROWS

    @property
    def large(self) -> bool:
        return self.rows > LARGE_ROWS

    @property
    def wide(self) -> bool:
        return self.columns > WIDE_COLUMNS

    @property
    def many_classes(self) -> bool:
        return self.classes >= MANY_CLASSES

    @property
    def suits_networks(self) -> bool:
        return not (self.large or self.wide)
