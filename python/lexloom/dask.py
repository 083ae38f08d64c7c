"""The vectorizers and the tokenizer over Dask's collections, with the results of one machine.

A collection is a bag of texts, or one column of a dataframe. Fitting counts the terms of each
partition, merges those counts in a tree, and prunes them in the last merge. Transforming is lazy.
"""

import copy
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

try:
    import cloudpickle
    import dask.array
    import dask.bag
    from dask.base import is_dask_collection
    from dask.delayed import delayed
    from scipy import sparse
except ModuleNotFoundError as error:
    error.add_note("lexloom.dask needs Dask and scikit-learn: pip install 'lexloom[dask]'")
    raise

from lexloom import Tokenizer, _documents, _native, _vectorizers
from lexloom._counting import count_documents
from lexloom._matrices import csr_matrix
from lexloom._pruning import column_totals, frequency_bounds, keep_most_frequent
from lexloom._vectorizers import MAX_NARROW, SKLEARN, count_dtype

__all__ = ["CountVectorizer", "HashingVectorizer", "TfidfVectorizer", "encode"]

# How many partitions' counts one task merges.
_FAN_IN = 8
# The bounds on document frequency that keep every term.
_ANY_FREQUENCY = 0, 2**64 - 1


class _TermCounts(NamedTuple):
    """What fitting needs to know about some partitions."""

    # This is `None` for a fixed vocabulary, which need not travel between workers.
    terms: _native.Vocabulary | None
    documents: int
    # For each term, the number of documents that have it.
    frequencies: Any
    # For each term, how often it occurs. This is `None` unless `max_features` needs it.
    totals: Any = None


def _count_partition(vectorizer: Any, texts: Any) -> _TermCounts:
    if vectorizer.fixed_vocabulary_:
        terms = None
        _, X = vectorizer._count_vocab(texts, True)
    else:
        counter = _native.Counter(None)
        count_documents(counter, vectorizer, texts)
        if counter.objects:
            raise TypeError("over partitions, each feature must be a str")
        dtype = count_dtype(vectorizer)
        terms, arrays, _ = counter.learn(*_ANY_FREQUENCY, dtype.char, MAX_NARROW)
        X = csr_matrix(arrays, dtype)
    frequencies = _native.document_frequencies(X.indices, X.shape[1])
    if vectorizer.max_features is None or terms is None:
        return _TermCounts(terms, X.shape[0], frequencies)
    if vectorizer.binary:
        X.data.fill(1)
    return _TermCounts(terms, X.shape[0], frequencies, column_totals(X))


def _merge(
    partitions: Sequence[_TermCounts], bounds: tuple[int, int]
) -> tuple[_TermCounts, int | None]:
    """Adds up `partitions`, and keeps the terms whose document frequency is within `bounds`.

    It also returns the number of terms before pruning, or `None` for a fixed vocabulary.
    """
    documents = sum(counts.documents for counts in partitions)
    shards = [
        (counts.terms, np.array(counts.frequencies, np.uint64))
        for counts in partitions
        if counts.terms is not None
    ]
    if not shards:
        return _TermCounts(None, documents, sum(counts.frequencies for counts in partitions)), None
    terms, frequencies, new_columns, terms_found = _native.merge_terms(shards, *bounds)
    totals = None
    if partitions[0].totals is not None:
        # NumPy adds these, because their type decides how `keep_most_frequent` breaks ties.
        totals = np.zeros(len(terms), partitions[0].totals.dtype)
        for counts, columns in zip(partitions, new_columns, strict=True):
            is_kept = columns < len(terms)
            totals[columns[is_kept]] += counts.totals[is_kept]
    return _TermCounts(terms, documents, frequencies, totals), terms_found


def _merge_all_terms(*partitions: _TermCounts) -> _TermCounts:
    """A merge below the root of the tree, where it is too soon to drop any term."""
    return _merge(partitions, _ANY_FREQUENCY)[0]


def _merge_and_prune(vectorizer: Any, *partitions: _TermCounts) -> _TermCounts:
    """The merge at the root. It keeps the terms that scikit-learn would, and raises its errors."""
    bounds = frequency_bounds(vectorizer, sum(counts.documents for counts in partitions))
    merged, terms_found = _merge(partitions, bounds.rounded())
    terms, documents, frequencies, totals = merged
    if terms is None:
        return merged
    if not terms_found:
        vectorizer._raise_empty_vocabulary()
    if bounds.most < bounds.least:
        raise ValueError("max_df corresponds to < documents than min_df")
    if not len(terms):
        # This raises scikit-learn's error that no term is left.
        vectorizer._limit_features(sparse.csr_array((1, 0)), terms, bounds.most, bounds.least)
    limit = vectorizer.max_features
    if limit is not None and len(terms) > limit:
        if totals.dtype == np.float32 and totals.max() >= 2**24:
            raise ValueError("float32 cannot rank such frequent terms exactly; use float64")
        frequencies = frequencies[keep_most_frequent(terms, totals, limit)]
    return _TermCounts(terms, documents, frequencies)


def _transform_partition(vectorizer: Any, texts: Any, empty_matrix: Any) -> Any:
    if not hasattr(texts, "__len__"):
        texts = list(texts)
    # A partition may be empty, which scikit-learn refuses.
    return vectorizer.transform(texts) if len(texts) else empty_matrix


def _broadcast(value: Any) -> Any:
    """`value` as one task's result. Each worker fetches it once, and a lost copy is made again."""
    return delayed(pickle.loads, pure=True)(cloudpickle.dumps(value))


def _partitions(texts: Any) -> list[Any]:
    is_column = getattr(texts, "ndim", None) == 1 and hasattr(texts, "map_partitions")
    if not is_column and not isinstance(texts, dask.bag.Bag):
        raise TypeError(f"expected a bag or one column of a dataframe, not {type(texts).__name__}")
    return list(texts.to_delayed())


def _gather(texts: Any) -> Iterator[Any]:
    """The documents, brought to this process a partition at a time."""
    for partition in _partitions(texts):
        yield from _documents.rows(partition.compute())


class _Partitioned:
    """A mixin for a subclass of `_local_class`, which handles all but Dask's collections."""

    _local_class: type

    def to_local(self) -> Any:
        """Returns a copy that is Lexloom's class for one machine, and so loads without Dask."""
        if type(self).__module__ != __name__:
            raise TypeError(f"what {type(self).__name__} overrides would be lost")
        local: Any = object.__new__(self._local_class)
        vars(local).update(vars(self))
        return copy.deepcopy(local)

    def to_sklearn(self) -> Any:
        """Returns a copy that is scikit-learn's own class, and so loads without Lexloom."""
        return self.to_local().to_sklearn()

    def _transform_lazily(self: Any, texts: Any) -> Any:
        # Dask needs the type and the width of the blocks beforehand. Transforming one document with
        # no terms shows them, and raises at once what every task would, as for a missing fit.
        probe = copy.copy(self)
        vars(probe).update(input="content", analyzer=lambda _: [])
        probe.build_analyzer = lambda: probe.analyzer
        empty_matrix = probe.transform([""])[:0]

        vectorizer = _broadcast(self)
        shape = np.nan, empty_matrix.shape[1]
        blocks = []
        for partition in _partitions(texts):
            block = delayed(_transform_partition)(vectorizer, partition, empty_matrix)
            blocks.append(dask.array.from_delayed(block, shape, meta=empty_matrix))
        return dask.array.concatenate(blocks)


class _Learning(_Partitioned):
    """A mixin for the two vectorizers that learn a vocabulary."""

    def fit(self: Any, raw_documents: Any, y: Any = None) -> Any:
        """Learns from `raw_documents`, and computes them now if they are a Dask collection.

        `y` is ignored.
        """
        if not is_dask_collection(raw_documents):
            return super().fit(raw_documents)  # type: ignore[misc]
        if not SKLEARN.is_usable():
            return super().fit(_gather(raw_documents))  # type: ignore[misc]
        self._validate_params()
        self._start_fit()
        self._validate_ngram_range()
        self._warn_for_unused_params()
        self._validate_vocabulary()
        if self._overrides_learning() and not self.fixed_vocabulary_:
            raise TypeError(
                f"over partitions, {type(self).__name__} cannot change how terms are kept"
            )

        # The vocabulary of an earlier fit need not travel to the workers.
        unfitted = copy.copy(self)
        if not self.fixed_vocabulary_:
            vars(unfitted).pop("vocabulary_", None)
        vectorizer = _broadcast(unfitted)
        count = delayed(_count_partition)
        level = [count(vectorizer, partition) for partition in _partitions(raw_documents)]
        while len(level) > _FAN_IN:
            groups = (level[start : start + _FAN_IN] for start in range(0, len(level), _FAN_IN))
            level = [delayed(_merge_all_terms)(*group) for group in groups]
        self._finish_fit(delayed(_merge_and_prune)(vectorizer, *level).compute())
        return self

    def _start_fit(self) -> None:
        """Discards what a fit that raises would not leave on one machine either."""

    def _finish_fit(self: Any, counts: _TermCounts) -> None:
        if counts.terms is not None:
            self.vocabulary_ = counts.terms

    def fit_transform(self: Any, raw_documents: Any, y: Any = None) -> Any:
        """Fits on `raw_documents` now, and returns what `transform` does. `y` is ignored.

        A Dask collection is computed twice, unless it has been persisted.
        """
        if not is_dask_collection(raw_documents):
            return super().fit_transform(raw_documents)  # type: ignore[misc]
        return self.fit(raw_documents).transform(raw_documents)

    def transform(self: Any, raw_documents: Any) -> Any:
        """Returns the matrix of `raw_documents`.

        For a Dask collection, that is a lazy array with a sparse block for each partition.
        """
        if not is_dask_collection(raw_documents):
            return super().transform(raw_documents)  # type: ignore[misc]
        return self._transform_lazily(raw_documents)


class CountVectorizer(_Learning, _vectorizers.CountVectorizer):
    """`lexloom.CountVectorizer`, which also takes a bag or a column of a dataframe.

    >>> import dask.bag, lexloom.dask
    >>> texts = dask.bag.from_sequence(["the cat sat", "the dog"], npartitions=2)
    >>> vectorizer = lexloom.dask.CountVectorizer(min_df=2)
    >>> with dask.config.set(scheduler="sync"):
    ...     matrix = vectorizer.fit_transform(texts).compute()
    >>> vectorizer.vocabulary_, matrix.toarray().tolist()
    ({'the': 0}, [[1], [1]])
    """

    _local_class = _vectorizers.CountVectorizer


class TfidfVectorizer(_Learning, _vectorizers.TfidfVectorizer):
    """`lexloom.TfidfVectorizer`, which also takes a bag or a column of a dataframe.

    >>> import dask.bag, lexloom.dask
    >>> texts = dask.bag.from_sequence(["the cat", "the dog"], npartitions=2)
    >>> with dask.config.set(scheduler="sync"):
    ...     vectorizer = lexloom.dask.TfidfVectorizer().fit(texts)
    >>> vectorizer.idf_.round(2).tolist()
    [1.41, 1.41, 1.0]
    """

    _local_class = _vectorizers.TfidfVectorizer

    def _start_fit(self) -> None:
        self._check_params()
        self._reset_transformer()

    def _finish_fit(self, counts: _TermCounts) -> None:
        super()._finish_fit(counts)
        # scikit-learn computes the weights in `float64` for every type of count but `float32`.
        dtype = np.float32 if count_dtype(self) == np.float32 else np.float64
        shape = counts.documents, len(counts.frequencies)
        self._fit_transformer(shape, dtype, lambda: counts.frequencies)


class HashingVectorizer(_Partitioned, _vectorizers.HashingVectorizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """`lexloom.HashingVectorizer`, which also takes a bag or a column of a dataframe.

    >>> import dask.bag, lexloom.dask
    >>> texts = dask.bag.from_sequence(["the cat", "the dog"], npartitions=2)
    >>> matrix = lexloom.dask.HashingVectorizer(n_features=16).transform(texts)
    >>> matrix.compute(scheduler="sync").shape
    (2, 16)
    """

    _local_class = _vectorizers.HashingVectorizer

    def transform(self, X: Any) -> Any:
        """Returns the matrix of the documents `X`.

        For a Dask collection, that is a lazy array with a sparse block for each partition.
        """
        return self._transform_lazily(X) if is_dask_collection(X) else super().transform(X)


def _encode_bag_partition(tokenizer: Tokenizer, texts: Any, add_special_tokens: bool) -> list[Any]:
    ids, bounds = tokenizer.encode_arrays(texts, add_special_tokens)
    # Splitting at the end of every text leaves one empty array after the last.
    return np.split(ids, bounds[1:])[:-1]


def _encode_column_partition(texts: Any, tokenizer: Tokenizer, add_special_tokens: bool) -> Any:
    import pandas
    import pyarrow

    ids = pyarrow.array(tokenizer.encode_arrow(texts, add_special_tokens))
    return pandas.Series(pandas.arrays.ArrowExtensionArray(ids), texts.index, name=texts.name)


def encode(tokenizer: Tokenizer, texts: Any, add_special_tokens: bool = True) -> Any:
    """Lazily turns each of `texts` into the ids that `tokenizer` gives it.

    A bag gives a bag of NumPy arrays, and a column of a dataframe gives a column of Arrow lists.
    `add_special_tokens` says whether to add those that the model puts around a text, such as
    `[CLS]`. A tokenizer that pads to the longest text is refused with a `ValueError`.
    """
    if tokenizer.padding and tokenizer.padding["length"] is None:
        raise ValueError(
            "padding to the longest text would depend on the partitions; give a length"
        )
    partitions = _partitions(texts)
    shared = _broadcast(tokenizer)
    if isinstance(texts, dask.bag.Bag):
        task: Callable[..., Any] = delayed(_encode_bag_partition)
        tasks = [task(shared, partition, add_special_tokens) for partition in partitions]
        return dask.bag.from_delayed(tasks)
    meta = _encode_column_partition(texts._meta, tokenizer, add_special_tokens)
    return texts.map_partitions(_encode_column_partition, shared, add_special_tokens, meta=meta)
