"""scikit-learn's text vectorizers with their inner loops replaced.

Parameters, checks, warnings and errors are inherited, and so are those of the installed version.
"""

import copy
import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import islice
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.feature_extraction import text
from sklearn.preprocessing import normalize
from sklearn.utils import assert_all_finite

from lexloom import _native
from lexloom._analysis import feed
from lexloom._documents import peek, rows
from lexloom._native import Counter, Vocabulary
from lexloom._onnx import Exportable
from lexloom._sklearn_versions import SCIPY, SKLEARN

# The most stored entries that 32-bit indices can number.
_MOST_NARROW = 2**31 - 1
_FLOATS = "fd"


@cache
def _blank(interface: str | None) -> Any:
    return (sparse.csr_array if interface == "sparray" else sparse.csr_matrix)((1, 1))


def _matrix(arrays: tuple[Any, Any, Any, int], dtype: np.dtype[Any]) -> Any:
    """Wraps the arrays without SciPy's checks, which take longer than a short text does."""
    data, indices, indptr, columns = arrays
    blank = _blank(get_config().get("sparse_interface"))
    if dtype is not data.dtype or not SCIPY.is_usable():
        return type(blank)((data, indices, indptr), (len(indptr) - 1, columns), dtype)
    matrix = object.__new__(type(blank))
    shape = len(indptr) - 1, columns
    matrix.__dict__ = dict(blank.__dict__, _shape=shape, data=data, indices=indices, indptr=indptr)
    return matrix


def _dtype(vectorizer: Any) -> np.dtype[Any]:
    return np.dtype(np.intc if vectorizer.dtype is None else vectorizer.dtype)


def _in_documents(frequency: Any, documents: int) -> Any:
    """`min_df` or `max_df` as a number of documents."""
    return (
        min(int(frequency), documents + 1)
        if isinstance(frequency, Integral)
        else frequency * documents
    )


def most_frequent(totals: Any, limit: int) -> Any:
    """The same call as scikit-learn's on the same numbers, since NumPy alone knows its ties."""
    return np.sort((-totals).argsort()[:limit])


class _Converting:
    _original: ClassVar[type]

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())  # type: ignore[call-overload]
        # It is an address, which means nothing in another process.
        state.pop("_stop_words_id", None)
        return state

    @classmethod
    def from_sklearn(cls, vectorizer: Any) -> Self:
        """A copy of scikit-learn's vectorizer, fitted or not, that runs on Lexloom."""
        if type(vectorizer) is not cls._original:
            raise TypeError(
                f"expected scikit-learn's own {cls._original.__name__}, not {type(vectorizer)}"
            )
        converted = cls.__new__(cls)
        vars(converted).update(copy.deepcopy(vars(vectorizer)))
        return converted

    def to_sklearn(self) -> Any:
        """A copy that is scikit-learn's own class."""
        if type(self).__module__ != "lexloom":
            raise TypeError(f"what {type(self).__name__} overrides would be lost")
        converted: Any = object.__new__(self._original)
        hasattr(own := copy.deepcopy(self), "vocabulary_")
        vars(converted).update(vars(own))
        vars(converted).pop("_known", None)
        return converted


class CountVectorizer(_Converting, Exportable, text.CountVectorizer):
    """`sklearn.feature_extraction.text.CountVectorizer`, on Lexloom's engine."""

    __module__ = "lexloom"
    _original: ClassVar[type] = text.CountVectorizer
    # For a `vocabulary_` that users may edit: a copy of it, and the same as a native table.
    _known: tuple[dict[Any, int] | None, Vocabulary | None] = None, None

    @property
    def vocabulary_(self) -> Any:
        """Each term's column. The `dict` is made when it is first read, and may then be edited."""
        if "vocabulary_" not in self.__dict__:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute 'vocabulary_'")
        if type(table := self.__dict__["vocabulary_"]) is Vocabulary:
            self.__dict__["vocabulary_"] = terms = table.columns()
            self._known = terms.copy(), table
        return self.__dict__["vocabulary_"]

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Any) -> None:
        self.__dict__["vocabulary_"] = vocabulary

    @vocabulary_.deleter
    def vocabulary_(self) -> None:
        if self.__dict__.pop("vocabulary_", self) is self:
            raise AttributeError("vocabulary_")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        known, table = state.pop("_known", self._known)
        # The table is smaller than the `dict`, and far quicker to load.
        if table is not None and known == state.get("vocabulary_") and not self.fixed_vocabulary_:
            state["vocabulary_"] = table
        return state

    def _has_table(self) -> bool:
        return type(self.__dict__.get("vocabulary_")) is Vocabulary and SKLEARN.is_usable()

    def _check_vocabulary(self) -> None:
        if not self._has_table():
            super()._check_vocabulary()

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The term of each column."""
        if self._has_table():
            return np.array(self.__dict__["vocabulary_"].terms(), dtype=object)
        return super().get_feature_names_out(input_features)

    def _count_vocab(self, raw_documents: Iterable[Any], fixed_vocab: bool) -> tuple[Any, Any]:
        if not SKLEARN.is_usable():
            return super()._count_vocab(rows(raw_documents), fixed_vocab)
        documents, dtype = raw_documents, _dtype(self)
        form = dtype.char, _MOST_NARROW
        if not fixed_vocab:
            return self._learn(documents, dtype)
        vocabulary = table = self.__dict__["vocabulary_"]
        if type(vocabulary) is dict:
            head, documents = peek(documents, _native.take_batch)
            table = self._table(vocabulary, head)
        elif type(vocabulary) is not Vocabulary:
            # Another mapping may invent columns as it is asked.
            return super()._count_vocab(rows(documents), fixed_vocab)
        feed(counter := Counter(table), self, documents)
        arrays = counter.finish(form) if table else counter.place(vocabulary, False, form)
        return vocabulary, _matrix(arrays, dtype)

    def _table(self, vocabulary: dict[Any, int], head: list[Any]) -> Vocabulary | None:
        """A native table of the `dict` as it is now, unless asking the `dict` is quicker."""
        sample = [len(document) for document in head[:1000] if isinstance(document, str | bytes)]
        if sum(sample) * max(1, len(head) / 1000) < 2 * min(len(vocabulary), 2**20):
            return None
        known, table = self._known
        if known != vocabulary:
            terms = {column: term for term, column in vocabulary.items() if isinstance(term, str)}
            is_whole = terms.keys() == set(range(len(vocabulary)))
            table = Vocabulary(map(terms.__getitem__, range(len(terms)))) if is_whole else None
            self._known = vocabulary.copy(), table
        return table

    def _overrides_learning(self) -> bool:
        return any(
            getattr(getattr(self, name), "__func__", None) is not getattr(CountVectorizer, name)
            for name in ["_count_vocab", "_sort_features", "_limit_features"]
        )

    def _learn(self, documents: Iterable[Any], dtype: np.dtype[Any]) -> tuple[Any, Any]:
        """Counts, sorts, and prunes by document frequency, all at once."""
        feed(counter := Counter(None), self, documents)
        form = dtype.char, _MOST_NARROW
        if counter.others or (self._overrides_learning() and counter.documents):
            # Python must order features that are not text; scikit-learn goes on from here.
            terms: dict[Any, int] = {}
            arrays = counter.place(terms, True, form)
            return (terms, _matrix(arrays, dtype)) if terms else super()._count_vocab([], False)
        least, most = (_in_documents(df, counter.documents) for df in (self.min_df, self.max_df))
        table, arrays, found = counter.learn(math.ceil(least), math.floor(most), form)
        if not found:
            return super()._count_vocab([], False)
        return table, _matrix(arrays, dtype)

    def _sort_features(self, X: Any, vocabulary: Any) -> Any:
        return X if type(vocabulary) is Vocabulary else super()._sort_features(X, vocabulary)

    def _limit_features(
        self, X: Any, vocabulary: Any, high: Any = None, low: Any = None, limit: Any = None
    ) -> Any:
        if type(vocabulary) is not Vocabulary:
            return super()._limit_features(X, vocabulary, high, low, limit)
        if not X.shape[1]:
            return super()._limit_features(X, {}, high, low, limit)
        if limit is None or X.shape[1] <= limit:
            return X
        kept = most_frequent(np.asarray(X.sum(axis=0)).ravel(), limit)
        vocabulary.keep(kept.tolist())
        return X[:, kept]


class TfidfVectorizer(text.TfidfVectorizer, CountVectorizer):
    """`sklearn.feature_extraction.text.TfidfVectorizer`, on Lexloom's engine."""

    __module__ = "lexloom"
    _original: ClassVar[type] = text.TfidfVectorizer

    def fit(self, raw_documents: Iterable[Any], y: Any = None) -> Self:
        """Learns the vocabulary and the inverse document frequencies."""
        if not SKLEARN.is_usable():
            return super().fit(raw_documents, y)
        if not get_config()["skip_parameter_validation"]:
            self._validate_params()
        self._check_params()
        self._warn_for_unused_params()
        self._fit(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[Any], y: Any = None) -> Any:
        """Does as `fit`, and gives the documents' weights."""
        if not SKLEARN.is_usable():
            return super().fit_transform(raw_documents, y)
        self._check_params()
        return self._weigh(self._fit(raw_documents))

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """The documents' weights."""
        is_fitted = "_tfidf" in self.__dict__ and "vocabulary_" in self.__dict__
        if not is_fitted or not SKLEARN.is_usable():
            return super().transform(raw_documents)
        return self._weigh(super(text.TfidfVectorizer, self).transform(raw_documents))

    def _fit(self, raw_documents: Iterable[Any]) -> Any:
        # A fit that raises must not leave the old weights in use.
        self._tfidf = self._transformer()
        X = super(text.TfidfVectorizer, self).fit_transform(raw_documents)
        if _has_floats(X):
            frequencies = partial(_native.document_frequencies, X.indices, X.shape[1])
            self._set_weights(X.shape, X.dtype, frequencies)
        else:
            self._tfidf.fit(X)
        return X

    def _transformer(self) -> Any:
        names = "norm", "use_idf", "smooth_idf", "sublinear_tf"
        return text.TfidfTransformer(**{name: getattr(self, name) for name in names})

    def _set_weights(self, shape: Any, dtype: Any, frequencies: Callable[[], Any]) -> None:
        weights = self._tfidf
        weights.n_features_in_ = shape[1]
        if self.use_idf:
            extra = int(self.smooth_idf)
            weights.idf_ = np.log((shape[0] + extra) / (frequencies() + extra).astype(dtype)) + 1

    def _weigh(self, X: Any) -> Any:
        weights = self._tfidf
        idf = getattr(weights, "idf_", None)
        is_plain = (
            _has_floats(X)
            and type(weights) is text.TfidfTransformer
            and weights.norm in ("l1", "l2", None)
            and getattr(weights, "n_features_in_", None) == X.shape[1]
            and (
                idf is None
                or (
                    type(idf) is np.ndarray
                    and (idf.dtype, idf.shape) == (X.dtype, X.shape[1:])
                    and idf.flags.carray
                )
            )
        )
        if not is_plain:
            return weights.transform(X, copy=False)
        places, is_sublinear = (X.indptr, X.indices), bool(weights.sublinear_tf)
        if not _native.weigh(places, X.data, is_sublinear, idf, weights.norm):
            assert_all_finite(X.data)
        return X


def _has_floats(X: Any) -> bool:
    return getattr(X, "format", None) == "csr" and X.data.dtype.char in _FLOATS and X.shape[0] > 0


class HashingVectorizer(_Converting, text.HashingVectorizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """`sklearn.feature_extraction.text.HashingVectorizer`, on Lexloom's engine."""

    __module__ = "lexloom"
    _original: ClassVar[type] = text.HashingVectorizer

    def transform(self, X: Iterable[Any]) -> Any:
        """The documents' hashed counts."""
        dtype = np.dtype(self.dtype)
        is_plain = (
            SKLEARN.is_usable()
            and not isinstance(X, str)
            and getattr(self._get_hasher, "__func__", None) is text.HashingVectorizer._get_hasher
            and isinstance(self.n_features, Integral)
            and 0 < int(self.n_features) < 2**31
            # Other types have their own ways to add up signed counts.
            and (dtype.char in _FLOATS or dtype.kind == "i")
            and dtype.isnative
        )
        if not is_plain:
            return super().transform(X if isinstance(X, str) else rows(X))
        self._validate_ngram_range()
        head, documents = peek(X, lambda documents: list(islice(documents, 1)))
        if not head:
            return super().transform([])
        counter = Counter((int(self.n_features), bool(self.alternate_sign)))
        feed(counter, self, documents)
        matrix = _matrix(counter.finish((dtype.char, _MOST_NARROW)), dtype)
        if self.binary:
            matrix.data.fill(1)
        if self.norm in ("l1", "l2") and _has_floats(matrix):
            _native.weigh((matrix.indptr, matrix.indices), matrix.data, False, None, self.norm)
            return matrix
        return matrix if self.norm is None else normalize(matrix, norm=self.norm, copy=False)
