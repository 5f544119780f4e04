"""Inferring each column's role, or why it is left out."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagewise.dataset.features import repeats
from stagewise.dataset.parts import CODE_SEPARATOR, MOST_CODE_PARTS
from stagewise.dataset.words import count_characters, count_words, split_words, to_bag
from stagewise.reading.cells import as_text
from stagewise.reading.levels import level_key

MOST_COUNTS = 20  # a whole-number column with more values is continuous
FEW_LEVELS = 50
ROWS_TO_LEARN_A_LEVEL = 20  # with more, its words add nothing
ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|index|key|no|nr|number|instance|row)$|^id[\W_]|^column \d+$|^unnamed)|[a-z]I[dD]$"
)


@dataclass(frozen=True)
class LeftOut:
    why: str
    is_id: bool = False


def role_of(name: str, column: pa.ChunkedArray, target: pa.ChunkedArray, *, is_index: bool = False) -> str | LeftOut:
    known = column.drop_null()
    count = pc.count_distinct(known).as_py()
    if count == 0:
        return LeftOut("it is empty")
    if count == 1 and not column.null_count:
        return LeftOut("it is constant")
    if is_index and re.fullmatch(r"__index_level_\d+__", name):
        return LeftOut("it is pandas' index")
    if _copies(column, target):
        return LeftOut("it is a copy of the target")
    if pa.types.is_timestamp(column.type):
        return "dates"
    if count == 1:
        return "categorical"  # its gaps are what it says
    unique = count == len(column)
    if is_index and unique:
        return LeftOut("it is pandas' index", is_id=True)
    if pa.types.is_floating(column.type):
        values = known.to_numpy()
        whole = bool((values == np.round(values)).all())
        if whole and unique and (ID_NAME.search(name) or (len(values) > 20 and (np.diff(values) == 1).mean() > 0.6)):
            return LeftOut("it is an id", is_id=True)
        return "discrete" if whole and count <= MOST_COUNTS else "continuous"
    return _role_of_text(known, count, unique)


def _role_of_text(known: pa.ChunkedArray, count: int, unique: bool) -> str | LeftOut:
    values = pa.chunked_array([known[:20_000].unique()])
    words, length = (pc.mean(measure(values)).as_py() for measure in (count_words, count_characters))
    varied = count > 0.5 * len(known) and count > MOST_COUNTS
    if (varied and words >= 1.8) or (words >= 5 and length > 25 and count > 0.1 * len(known)):
        return "text" if _share_words(values) else LeftOut("it is free text with too few words that recur")
    if unique and count > MOST_COUNTS:
        return LeftOut("it is an id", is_id=True)
    if count > FEW_LEVELS and _is_code(values.to_pylist()):
        return "codes"
    if count > MOST_COUNTS and not repeats(known):
        return LeftOut("nearly every value is different, like an id")
    rare = count > max(FEW_LEVELS, len(known) / ROWS_TO_LEARN_A_LEVEL)
    return "text" if rare and _share_words(values) else "categorical"


def _share_words(values: pa.ChunkedArray) -> bool:
    """Whether many of these different values have a word that several others have, and not nearly all."""
    bag = to_bag(split_words(values))[1]
    words, counts = np.unique(bag.indices, return_counts=True)
    telling = words[(counts >= 5) & (counts < 0.9 * len(values))]
    return bool(np.count_nonzero(bag[:, telling].sum(axis=1)) >= 0.2 * len(values))


def _is_code(texts: list[str]) -> bool:
    """Whether nearly all values have the same few parts, and some part repeats far more than the whole."""
    split = [CODE_SEPARATOR.split(text) for text in texts]
    parts, share = Counter(map(len, split)).most_common(1)[0]
    if not 2 <= parts <= MOST_CODE_PARTS or share < 0.95 * len(texts):
        return False
    return any(1 < len(set(part)) < len(texts) / 5 for part in zip(*(each for each in split if len(each) == parts)))


def _copies(column: pa.ChunkedArray, target: pa.ChunkedArray) -> bool:
    """Whether a column spells the target, value for value."""
    if column.null_count:
        return False
    heads = (map(level_key, as_text(each[:200]).to_pylist()) for each in (column, target))
    if any(left != right for left, right in zip(*heads)):
        return False
    pairs = pa.table([as_text(column), as_text(target)], names=["a", "b"]).group_by(["a", "b"]).aggregate([])
    return all(level_key(left) == level_key(right) for left, right in zip(*pairs.to_pydict().values()))
