"""scikit-learn's `min_df`, `max_df` and `max_features`, for one machine and for Dask alike."""

import math
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lexloom._native import Vocabulary


class FrequencyBounds(NamedTuple):
    """`min_df` and `max_df` as numbers of documents, which need not be whole."""

    least: Any
    most: Any

    def rounded(self) -> tuple[int, int]:
        """The whole numbers between which native code keeps a term's document frequency."""
        return math.ceil(self.least), math.floor(self.most)


def frequency_bounds(vectorizer: Any, documents: int) -> FrequencyBounds:
    """The bounds of `vectorizer` for a corpus of so many `documents`."""

    def in_documents(frequency: Any) -> Any:
        if isinstance(frequency, Integral):
            # Every larger number means the same, and might not fit into 64 bits.
            return min(int(frequency), documents + 1)
        return frequency * documents

    return FrequencyBounds(in_documents(vectorizer.min_df), in_documents(vectorizer.max_df))


def keep_most_frequent(terms: Vocabulary, totals: Any, limit: int) -> Any:
    """Keeps the `limit` of `terms` with the greatest `totals`, and returns their old columns."""
    # NumPy's unstable sort breaks ties, so this must be scikit-learn's call on the same numbers.
    kept = np.sort((-totals).argsort()[:limit])
    terms.keep(kept.tolist())
    return kept


def column_totals(X: Any) -> Any:
    """The sum of each column of a sparse matrix, in the type that scikit-learn would get."""
    return np.asarray(X.sum(axis=0)).ravel()
