"""The vectorizers and the tokenizer over Dask's collections, with the results of one machine."""

import copy
import math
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
from lexloom._analysis import feed
from lexloom._sklearn_versions import SKLEARN

__all__ = ["CountVectorizer", "HashingVectorizer", "TfidfVectorizer", "encode"]

# The partitions' tallies that one task merges.
_BRANCHES = 8
_ALL = 2**63


class _Tally(NamedTuple):
    """What fitting needs to know of some documents. A fixed vocabulary is not repeated here."""

    terms: _native.Vocabulary | None
    rows: int
    # For each term, the documents that have it, and its sum over them.
    documents: Any
    totals: Any


def _tally(vectorizer: Any, texts: Any) -> _Tally:
    if vectorizer.fixed_vocabulary_:
        terms, X = None, vectorizer._count_vocab(texts, True)[1]
    else:
        feed(counter := _native.Counter(None), vectorizer, texts)
        if counter.others:
            raise TypeError("over partitions, each feature must be a str")
        dtype = _vectorizers._dtype(vectorizer)
        terms, arrays, _ = counter.learn(0, _ALL, (dtype.char, _vectorizers._MOST_NARROW))
        X = _vectorizers._matrix(arrays, dtype)
    documents = _native.document_frequencies(X.indices, X.shape[1])
    if vectorizer.max_features is None or terms is None:
        return _Tally(terms, X.shape[0], documents, None)
    if vectorizer.binary:
        X.data.fill(1)
    return _Tally(terms, X.shape[0], documents, np.asarray(X.sum(axis=0)).ravel())


def _merged(*tallies: _Tally) -> _Tally:
    rows, parts = (
        sum(tally.rows for tally in tallies),
        [t.terms for t in tallies if t.terms is not None],
    )
    if not parts:
        return _Tally(None, rows, sum(tally.documents for tally in tallies), None)
    terms, columns = _native.unite(parts)

    def added(numbers: Sequence[Any]) -> Any:
        total = np.zeros(len(terms), numbers[0].dtype)
        for own_columns, own in zip(columns, numbers, strict=True):
            total[own_columns] += own
        return total

    totals = None if tallies[0].totals is None else added([tally.totals for tally in tallies])
    return _Tally(terms, rows, added([tally.documents for tally in tallies]), totals)


def _pruned(vectorizer: Any, tally: _Tally) -> _Tally:
    """Keeps the terms that scikit-learn would, and raises its errors."""
    if tally.terms is None:
        return tally
    if not len(tally.terms):
        vectorizer._count_vocab([], False)
    least, most = (
        _vectorizers._in_documents(df, tally.rows) for df in (vectorizer.min_df, vectorizer.max_df)
    )
    if most < least:
        raise ValueError("max_df corresponds to < documents than min_df")
    is_kept = (tally.documents >= math.ceil(least)) & (tally.documents <= math.floor(most))
    kept, limit = np.flatnonzero(is_kept), vectorizer.max_features
    if not len(kept):
        vectorizer._limit_features(sparse.csr_array((1, 0)), _native.Vocabulary([]), most, least)
    if limit is not None and len(kept) > limit:
        totals = tally.totals[kept]
        if totals.dtype == np.float32 and totals.max() >= 2**24:
            raise ValueError("float32 cannot rank such frequent terms exactly; use float64")
        kept = kept[_vectorizers.most_frequent(totals, limit)]
    (terms := copy.copy(tally.terms)).keep(kept.tolist())
    return _Tally(terms, tally.rows, tally.documents[kept], None)


def _transformed(vectorizer: Any, texts: Any, empty: Any) -> Any:
    texts = texts if hasattr(texts, "__len__") else list(texts)
    return vectorizer.transform(texts) if len(texts) else empty


def _shared(value: Any) -> Any:
    """One task's result, so that each worker fetches it once, and a lost one is made again."""
    return delayed(pickle.loads, pure=True)(cloudpickle.dumps(value))


def _partitions(texts: Any) -> list[Any]:
    is_column = getattr(texts, "ndim", None) == 1 and hasattr(texts, "map_partitions")
    if not is_column and not isinstance(texts, dask.bag.Bag):
        raise TypeError(f"expected a bag or one column of a dataframe, not {type(texts).__name__}")
    return list(texts.to_delayed())


def _gathered(texts: Any) -> Iterator[Any]:
    """The documents, brought to this process a partition at a time."""
    for part in _partitions(texts):
        yield from _documents.rows(part.compute())


class _Partitioned:
    """Anything but a Dask collection goes to the class for one machine."""

    _local_class: type

    def to_local(self) -> Any:
        """A copy that is Lexloom's class for one machine."""
        if type(self).__module__ != __name__:
            raise TypeError(f"what {type(self).__name__} overrides would be lost")
        local: Any = object.__new__(self._local_class)
        vars(local).update(vars(self))
        return copy.deepcopy(local)

    def to_sklearn(self) -> Any:
        """A copy that is scikit-learn's own class."""
        return self.to_local().to_sklearn()

    def _lazily(self: Any, texts: Any) -> Any:
        # A document with no terms shows the type and the width, and raises what any other would.
        probe = copy.copy(self)
        vars(probe).update(input="content", analyzer=lambda _: [])
        probe.build_analyzer = lambda: probe.analyzer
        empty, shared = probe.transform([""])[:0], _shared(self)
        blocks = [delayed(_transformed)(shared, part, empty) for part in _partitions(texts)]
        shape = np.nan, empty.shape[1]
        return dask.array.concatenate(
            [dask.array.from_delayed(block, shape, meta=empty) for block in blocks]
        )


class _Learning(_Partitioned):
    def fit(self: Any, raw_documents: Any, y: Any = None) -> Any:
        """Counts in each partition, merges in a tree, and prunes once."""
        if not is_dask_collection(raw_documents):
            return super().fit(raw_documents)  # type: ignore[misc]
        if not SKLEARN.is_usable():
            return super().fit(_gathered(raw_documents))  # type: ignore[misc]
        self._validate_params()
        self._start_fit()
        self._validate_ngram_range()
        self._warn_for_unused_params()
        self._validate_vocabulary()
        if self._overrides_learning() and not self.fixed_vocabulary_:
            raise TypeError(
                f"over partitions, {type(self).__name__} cannot change how terms are kept"
            )
        unfitted = copy.copy(self)
        if not self.fixed_vocabulary_:
            vars(unfitted).pop("vocabulary_", None)
        shared = _shared(unfitted)
        tallies = [delayed(_tally)(shared, part) for part in _partitions(raw_documents)]
        while len(tallies) > 1:
            groups = range(0, len(tallies), _BRANCHES)
            tallies = [delayed(_merged)(*tallies[at : at + _BRANCHES]) for at in groups]
        self._take(delayed(_pruned)(shared, tallies[0]).compute())
        return self

    def _start_fit(self) -> None:
        """Discards what a fit that raises would not leave on one machine either."""

    def _take(self: Any, tally: _Tally) -> None:
        if tally.terms is not None:
            self.vocabulary_ = tally.terms

    def fit_transform(self: Any, raw_documents: Any, y: Any = None) -> Any:
        """Fits now, and gives the matrix as a lazy array."""
        if not is_dask_collection(raw_documents):
            return super().fit_transform(raw_documents)  # type: ignore[misc]
        return self.fit(raw_documents).transform(raw_documents)

    def transform(self: Any, raw_documents: Any) -> Any:
        """A lazy array with a sparse block for each partition."""
        if not is_dask_collection(raw_documents):
            return super().transform(raw_documents)  # type: ignore[misc]
        return self._lazily(raw_documents)


class CountVectorizer(_Learning, _vectorizers.CountVectorizer):
    """`lexloom.CountVectorizer`, which also takes a bag or a column of a dataframe."""

    _local_class = _vectorizers.CountVectorizer


class TfidfVectorizer(_Learning, _vectorizers.TfidfVectorizer):
    """`lexloom.TfidfVectorizer`, which also takes a bag or a column of a dataframe."""

    _local_class = _vectorizers.TfidfVectorizer

    def _start_fit(self) -> None:
        self._check_params()
        self._tfidf = self._transformer()

    def _take(self, tally: _Tally) -> None:
        super()._take(tally)
        is_single = _vectorizers._dtype(self) == np.float32
        dtype = np.dtype(np.float32 if is_single else np.float64)
        self._set_weights((tally.rows, len(tally.documents)), dtype, lambda: tally.documents)


class HashingVectorizer(_Partitioned, _vectorizers.HashingVectorizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """`lexloom.HashingVectorizer`, which also takes a bag or a column of a dataframe."""

    _local_class = _vectorizers.HashingVectorizer

    def transform(self, X: Any) -> Any:
        """A lazy array with a sparse block for each partition."""
        return self._lazily(X) if is_dask_collection(X) else super().transform(X)


def _encoded_bag(tokenizer: Tokenizer, texts: Any, add_special_tokens: bool) -> list[Any]:
    ids, bounds = tokenizer.encode_arrays(texts, add_special_tokens)
    return np.split(ids, bounds[1:])[:-1]


def _encoded_column(texts: Any, tokenizer: Tokenizer, add_special_tokens: bool) -> Any:
    import pandas
    import pyarrow

    ids = pyarrow.array(tokenizer.encode_arrow(texts, add_special_tokens))
    return pandas.Series(pandas.arrays.ArrowExtensionArray(ids), texts.index, name=texts.name)


def encode(tokenizer: Tokenizer, texts: Any, add_special_tokens: bool = True) -> Any:
    """The ids of each text: a bag of arrays for a bag, and a column of lists for a column."""
    if tokenizer.padding and tokenizer.padding["length"] is None:
        raise ValueError(
            "padding to the longest text would depend on the partitions; give a length"
        )
    parts, shared = _partitions(texts), _shared(tokenizer)
    if isinstance(texts, dask.bag.Bag):
        task: Callable[..., Any] = delayed(_encoded_bag)
        return dask.bag.from_delayed([task(shared, part, add_special_tokens) for part in parts])
    meta = _encoded_column(texts._meta, tokenizer, add_special_tokens)
    return texts.map_partitions(_encoded_column, shared, add_special_tokens, meta=meta)
