"""What a text's words say about the target, as a few columns that any estimator can take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.preprocessing import normalize

from stagewise.core.prediction import Array
from stagewise.core.shared import shared

MOST_WORDS = 50_000
FLAGGED_WORDS = 32
MOST_SCORES = 100  # of the most frequent classes
FOLDS = 4
PENALTY = 2.0
MOST_STEPS = 15
FEW_WORDS = 2_000


@dataclass(frozen=True)
class TextScorer:
    """A ridge regression on TF-IDF weighted words, and a 0/1 column for each of the most common ones."""

    words: Array  # hashes, the most common first
    rarities: Array
    slopes: Array
    intercepts: Array

    def columns(self, bag: csr_array) -> Array:
        if bag.nnz > FEW_WORDS or not len(self.words):
            return self._columns_of_many(bag)
        return self._columns(self._search(bag))

    @shared
    def _columns_of_many(self, bag: csr_array) -> Array:
        return self._columns(_known(bag, self.words))

    def _columns(self, known: csr_array) -> Array:
        return _beside_flags(_weighted(known, self.rarities) @ self.slopes + self.intercepts, known)

    def _search(self, bag: csr_array) -> csr_array:
        """Return `bag[:, self.words]` without filling a table of every hash."""
        nearest = self._order[self.words.searchsorted(bag.indices, sorter=self._order) % len(self.words)]
        found = self.words[nearest] == bag.indices
        starts = np.r_[0, found.cumsum()][bag.indptr]
        return csr_array((bag.data[found], nearest[found], starts), (bag.shape[0], len(self.words)))

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.words)


@shared
def fit_text_scorer(bag: csr_array, y: Array, *, classify: bool, seed: int) -> tuple[TextScorer, Array]:
    """Return the text_scorer and these rows' columns. A row is scored by the other folds, and a new row by all."""
    hashes, counts = np.unique(bag.indices, return_counts=True)
    common = np.argsort(-counts, kind="stable")[: min(MOST_WORDS, (counts > 1).sum())]
    words, rarities = hashes[common], 1 + np.log((1 + len(y)) / (1 + counts[common]), dtype=np.float32)
    known = _known(bag, words)
    X, wanted = _weighted(known, rarities), _standard_target(y, classify)
    folds = np.random.default_rng(seed).permutation(len(y)) % FOLDS
    scores, fits = np.zeros_like(wanted), []
    for fold in np.unique(folds):
        slopes, intercepts = ridge(X[folds != fold], wanted[folds != fold])
        scores[folds == fold] = X[folds == fold] @ slopes + intercepts
        fits.append((slopes, intercepts))
    return TextScorer(words, rarities, *(np.mean(each, axis=0) for each in zip(*fits))), _beside_flags(scores, known)


def _known(bag: csr_array, words: Array) -> csr_array:
    """Return `bag[:, words]`, in half of scipy's time: a table of 16 bits per hash stays in the processor's cache."""
    numbers = np.zeros(bag.shape[1], np.min_scalar_type(len(words)))
    numbers[words] = np.arange(1, len(words) + 1)
    columns = numbers.take(bag.indices)
    found = np.flatnonzero(columns)
    starts = found.searchsorted(bag.indptr).astype(bag.indptr.dtype)
    return csr_array((bag.data[found], columns[found].astype(np.int32) - 1, starts), (bag.shape[0], len(words)))


def _weighted(known: csr_array, rarities: Array) -> csr_array:
    weighted = csr_array((rarities[known.indices], known.indices, known.indptr), known.shape)
    return normalize(weighted, copy=False) if weighted.nnz else weighted


def _beside_flags(scores: Array, known: csr_array) -> Array:
    return np.hstack([scores, known[:, :FLAGGED_WORDS].toarray()])


def _standard_target(y: Array, classify: bool) -> Array:
    wanted = y[:, None]
    if classify:
        classes = np.argsort(-np.bincount(y), kind="stable")[:MOST_SCORES]
        wanted = wanted == (classes if len(classes) > 2 else classes[:1])
    spreads = wanted.std(axis=0)
    return ((wanted - wanted.mean(axis=0)) / np.where(spreads > 0, spreads, 1)).astype(np.float32)


def ridge(X: csr_array, wanted: Array) -> tuple[Array, Array]:
    """Solve for every class in one pass over the words, where scikit-learn's `Ridge` makes a pass per class."""
    shape, size = (X.shape[1], wanted.shape[1]), X.shape[1] * wanted.shape[1]

    def gram(flat: Array) -> Array:
        fitted = X @ flat.reshape(shape)
        return (X.T @ (fitted - fitted.mean(axis=0))).ravel() + PENALTY * flat

    diagonal = np.repeat((X * X).sum(axis=0) + PENALTY, shape[1])
    system, scaling = (LinearOperator((size, size), each, dtype=X.dtype) for each in (gram, lambda v: v / diagonal))
    pull = (X.T @ (wanted - wanted.mean(axis=0))).ravel()
    slopes = cg(system, pull, M=scaling, rtol=0.01, maxiter=MOST_STEPS)[0].reshape(shape)
    return slopes, (wanted - X @ slopes).mean(axis=0)
