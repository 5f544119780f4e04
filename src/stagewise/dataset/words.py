"""Free text as words."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from stagewise.core import limits
from stagewise.core.prediction import Array
from stagewise.core.shared import shared
from stagewise.reading.cells import as_text

Bags = dict[int, csr_array]  # by the index of a text feature: a row of hashed words per text, the last for a gap

HASHES = 2**22  # saved models know a word, or a pair of words, by its hash

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # scripts in which each character counts as a word
_LOOK_ALIKES = {r"\r\n": "\n", r"[\x{2018}\x{2019}]": "'", r"[\x{201C}\x{201D}]": '"', r"[\x{2010}-\x{2015}]": "-"}
_WORD = rf"(?:[^\PL{_UNSPACED}]|\pM)+|\pN+|[^\s\pZ]"


def split_words(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the texts in lower case, with a space after each run of letters, each run of digits and each mark."""
    start = pc.utf8_slice_codeunits(_one_spelling(texts), 0, limits.TEXT_CHARACTERS)
    return pa.chunked_array(map(_space_words, pc.utf8_lower(start).chunks), start.type)


def _space_words(texts: pa.Array) -> pa.Array:
    """Run the slow pattern only on the different pieces that lie between spaces."""
    lists = pc.split_pattern(texts, " ")
    pieces = pc.dictionary_encode(lists.values)
    spaced = pc.replace_substring_regex(pieces.dictionary, rf"({_WORD})", r"\1 ")
    spaced = pc.replace_substring_regex(spaced, r"^[\s\pZ]+|( )[\s\pZ]+", r"\1")
    joined = pc.binary_join(
        pa.ListArray.from_arrays(lists.offsets, spaced.take(pieces.indices)), pa.scalar("", texts.type)
    )
    return pc.if_else(pc.equal(joined, ""), texts, joined)  # a text with no word stays as it is


def count_words(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Count words as a reader would, to whom `C85` or `B/0/P` is one."""
    return pc.count_substring_regex(as_text(texts), rf"[{_UNSPACED}]|[^\s\pZ{_UNSPACED}]+").cast(pa.float64())


def count_characters(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_length(_one_spelling(texts)).cast(pa.float64())


def _one_spelling(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = pc.utf8_normalize(as_text(texts), "NFKC")
    for pattern, plain in _LOOK_ALIKES.items():
        texts = pc.replace_substring_regex(texts, pattern, plain)
    return texts


LENGTHS = {"word count": count_words, "length": count_characters}


@shared
def to_bag(split: pa.ChunkedArray) -> tuple[Array, csr_array]:
    """Return each row's index among the different texts, or NaN, and those texts' hashed words and pairs of words."""
    texts = pc.dictionary_encode(split.cast(pa.large_string())).combine_chunks()
    lists = pc.split_pattern(texts.dictionary, " ")  # each ends in an empty word, whose hash is 0
    spellings, starts = pc.dictionary_encode(lists.flatten()), lists.offsets.to_numpy()
    hashes = np.array([zlib.crc32(word.encode()) for word in spellings.dictionary.to_pylist()], np.int64)
    words = hashes[spellings.indices.to_numpy()]
    before = np.roll(words, 1)
    before[starts[:-1]] = 0
    terms = (np.column_stack([words, before * 1_000_003 + words + 1]).ravel() % HASHES).astype(np.int32)
    bag = csr_array((np.ones(len(terms), bool), terms, 2 * np.r_[starts, starts[-1]]), (len(lists) + 1, HASHES))
    bag.sum_duplicates()
    return texts.indices.to_numpy(zero_copy_only=False), bag


def rows_of(bag: csr_array, indices: Array) -> csr_array:
    return bag[np.nan_to_num(indices, nan=-1).astype(np.intp)]
