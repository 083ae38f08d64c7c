"""scikit-learn's text vectorizers with their inner loops replaced.

Parameters, checks, warnings and errors are inherited, and so are those of the installed version.
The classes override private methods of scikit-learn, above all `_count_vocab`. Whenever `SKLEARN`
says that the installed version cannot be trusted with that, they call the inherited code instead.
"""

import copy
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np
from sklearn import get_config
from sklearn.feature_extraction import text
from sklearn.preprocessing import normalize
from sklearn.utils import assert_all_finite

from lexloom import _native
from lexloom._counting import count_documents
from lexloom._documents import peek, rows
from lexloom._matrices import csr_matrix
from lexloom._native import Counter, Vocabulary
from lexloom._onnx import Exportable
from lexloom._pickles import pack, unpack
from lexloom._pruning import column_totals, frequency_bounds, keep_most_frequent
from lexloom._sklearn_versions import TESTED, agrees_with_sklearn
from lexloom._versions import Adapter

# The most stored entries that 32-bit indices can number.
MAX_NARROW = 2**31 - 1
# NumPy's characters for the types that native code can weigh.
_FLOATS = "fd"


def count_dtype(vectorizer: Any) -> np.dtype[Any]:
    """The type of a vectorizer's counts. Without a `dtype`, scikit-learn's are C `int`s."""
    return np.dtype(np.intc if vectorizer.dtype is None else vectorizer.dtype)


def _is_float_csr(X: Any) -> bool:
    """Whether native code can weigh `X`. One without rows is left for scikit-learn to refuse."""
    return getattr(X, "format", None) == "csr" and X.data.dtype.char in _FLOATS and X.shape[0] > 0


class _DropIn:
    """What the three vectorizers share: pickling, and conversion to and from `_sklearn_class`."""

    _sklearn_class: ClassVar[type]

    def __getstate__(self) -> dict[str, Any]:
        # The attributes stay at the top level, where the `__getstate__` of a subclass expects them.
        # The version is kept apart from them, since a subclass may have one called `version`.
        state = dict(super().__getstate__(), _lexloom=pack())  # type: ignore[call-overload]
        # This is an address, which means nothing in another process.
        state.pop("_stop_words_id", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = dict(state)
        # A pickle of version 1 has the same attributes, and no record of its version.
        if "_lexloom" in attributes:
            unpack(attributes.pop("_lexloom"))
        super().__setstate__(attributes)  # type: ignore[misc]

    @classmethod
    def from_sklearn(cls, vectorizer: Any) -> Self:
        """Returns a copy of scikit-learn's `vectorizer`, fitted or not, that runs on Lexloom.

        A subclass is refused with a `TypeError`, because what it overrides would be lost.
        """
        if type(vectorizer) is not cls._sklearn_class:
            raise TypeError(
                f"expected scikit-learn's own {cls._sklearn_class.__name__}, not {type(vectorizer)}"
            )
        converted = cls.__new__(cls)
        vars(converted).update(copy.deepcopy(vars(vectorizer)))
        return converted

    def to_sklearn(self) -> Any:
        """Returns a copy that is scikit-learn's own class, and so loads without Lexloom.

        A subclass is refused with a `TypeError`, because what it overrides would be lost.
        """
        if type(self).__module__ != "lexloom":
            raise TypeError(f"what {type(self).__name__} overrides would be lost")
        attributes = vars(copy.deepcopy(self))
        if type(attributes.get("vocabulary_")) is Vocabulary:
            attributes["vocabulary_"] = attributes["vocabulary_"].columns()
        converted: Any = object.__new__(self._sklearn_class)
        vars(converted).update(attributes)
        return converted


class _TableCache(NamedTuple):
    """A native table for a `vocabulary_` that the user may edit."""

    # A copy of the dictionary that the table stands for. Comparing the two detects an edit.
    snapshot: dict[Any, int] | None = None
    # This is `None` if the dictionary is not a numbering of strings from 0.
    table: Vocabulary | None = None


class CountVectorizer(_DropIn, Exportable, text.CountVectorizer):
    """Turns documents into a sparse matrix of term counts.

    This is `sklearn.feature_extraction.text.CountVectorizer` on Lexloom's engine, with the same
    parameters, attributes and results. In addition, `tokenizer` may be a `Lexer`, and the documents
    may be an Arrow column or come from `read_documents`.

    >>> from lexloom import CountVectorizer
    >>> vectorizer = CountVectorizer()
    >>> vectorizer.fit_transform(["The cat sat", "the cat saw the dog"]).toarray().tolist()
    [[1, 0, 1, 0, 1], [1, 1, 0, 1, 2]]
    >>> vectorizer.vocabulary_
    {'cat': 0, 'dog': 1, 'sat': 2, 'saw': 3, 'the': 4}
    """

    __module__ = "lexloom"
    _sklearn_class: ClassVar[type] = text.CountVectorizer
    _table_cache = _TableCache()

    # After a fit, `__dict__["vocabulary_"]` is a native `Vocabulary`, because making a string for
    # each term can take longer than the fit. The property turns it into a `dict` on demand.
    @property
    def vocabulary_(self) -> Any:
        """Each term's column. The `dict` is made when it is first read, and may then be edited."""
        if "vocabulary_" not in self.__dict__:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute 'vocabulary_'")
        if type(table := self.__dict__["vocabulary_"]) is Vocabulary:
            self.__dict__["vocabulary_"] = columns = table.columns()
            self._table_cache = _TableCache(columns.copy(), table)
        return self.__dict__["vocabulary_"]

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Any) -> None:
        self.__dict__["vocabulary_"] = vocabulary

    @vocabulary_.deleter
    def vocabulary_(self) -> None:
        if "vocabulary_" not in self.__dict__:
            raise AttributeError("vocabulary_")
        del self.__dict__["vocabulary_"]

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        snapshot, table = state.pop("_table_cache", _TableCache())
        is_current = table is not None and snapshot == state.get("vocabulary_")
        # The table is smaller than the `dict`, and far quicker to load.
        if is_current and not self.fixed_vocabulary_:
            state["vocabulary_"] = table
        return state

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Returns an array with the term of each column. `input_features` is ignored."""
        if self._has_native_vocabulary():
            return np.array(self.__dict__["vocabulary_"].terms(), dtype=object)
        return super().get_feature_names_out(input_features)

    def _has_native_vocabulary(self) -> bool:
        return type(self.__dict__.get("vocabulary_")) is Vocabulary and SKLEARN.is_usable()

    def _check_vocabulary(self) -> None:
        # scikit-learn's check would read `vocabulary_`, and so make the `dict`.
        if not self._has_native_vocabulary():
            super()._check_vocabulary()

    def _count_vocab(self, raw_documents: Iterable[Any], fixed_vocab: bool) -> tuple[Any, Any]:
        """Returns the vocabulary and the counts. Both `fit` and `transform` come here."""
        if not SKLEARN.is_usable():
            return super()._count_vocab(rows(raw_documents), fixed_vocab)
        dtype = count_dtype(self)
        if not fixed_vocab:
            return self._learn(raw_documents, dtype)

        vocabulary = self.__dict__["vocabulary_"]
        table: Vocabulary | None
        if type(vocabulary) is Vocabulary:
            table = vocabulary
        elif type(vocabulary) is dict:
            first_batch, raw_documents = peek(raw_documents, _native.take_batch)
            table = self._table_for(vocabulary, first_batch)
        else:
            # Another mapping, such as a `defaultdict`, may invent columns as it is asked.
            return super()._count_vocab(rows(raw_documents), fixed_vocab)

        counter = Counter(table)
        count_documents(counter, self, raw_documents)
        if table is None:
            arrays = counter.assign_columns(vocabulary, False, dtype.char, MAX_NARROW)
        else:
            arrays = counter.finish(dtype.char, MAX_NARROW)
        return vocabulary, csr_matrix(arrays, dtype)

    def _table_for(self, vocabulary: dict[Any, int], first_batch: list[Any]) -> Vocabulary | None:
        """A native table that equals `vocabulary`, or `None` if the `dict` should be asked instead.

        Checking the cached table takes time for each term of the vocabulary. For little text it is
        quicker to count the text's own terms, and to look only those up in the `dict`.
        """
        sizes = [len(item) for item in first_batch[:1000] if isinstance(item, str | bytes)]
        estimated_size = sum(sizes) * max(1, len(first_batch) / 1000)
        if estimated_size < 2 * min(len(vocabulary), 2**20):
            return None
        snapshot, table = self._table_cache
        if snapshot != vocabulary:
            terms = {column: term for term, column in vocabulary.items() if isinstance(term, str)}
            table = None
            if terms.keys() == set(range(len(vocabulary))):
                table = Vocabulary(map(terms.__getitem__, range(len(terms))))
            self._table_cache = _TableCache(vocabulary.copy(), table)
        return table

    def _overrides_learning(self) -> bool:
        """Whether a subclass has a step that expects scikit-learn's unsorted, unpruned `dict`."""
        return any(
            getattr(getattr(self, name), "__func__", None) is not getattr(CountVectorizer, name)
            for name in ["_count_vocab", "_sort_features", "_limit_features"]
        )

    def _learn(self, documents: Iterable[Any], dtype: np.dtype[Any]) -> tuple[Any, Any]:
        """Counts the terms, and also prunes them by document frequency and sorts them.

        A native `Vocabulary` in the result tells the later steps that those two are done.
        """
        counter = Counter(None)
        count_documents(counter, self, documents)
        if counter.objects or (self._overrides_learning() and counter.documents):
            # Only Python can order features that are not text, so scikit-learn goes on from here.
            columns: dict[Any, int] = {}
            arrays = counter.assign_columns(columns, True, dtype.char, MAX_NARROW)
            if not columns:
                self._raise_empty_vocabulary()
            return columns, csr_matrix(arrays, dtype)
        least, most = frequency_bounds(self, counter.documents).rounded()
        table, arrays, terms_found = counter.learn(least, most, dtype.char, MAX_NARROW)
        if not terms_found:
            self._raise_empty_vocabulary()
        return table, csr_matrix(arrays, dtype)

    def _sort_features(self, X: Any, vocabulary: Any) -> Any:
        return X if type(vocabulary) is Vocabulary else super()._sort_features(X, vocabulary)

    def _limit_features(
        self, X: Any, vocabulary: Any, high: Any = None, low: Any = None, limit: Any = None
    ) -> Any:
        if type(vocabulary) is not Vocabulary:
            return super()._limit_features(X, vocabulary, high, low, limit)
        if not X.shape[1]:
            # This raises scikit-learn's error that no term is left.
            return super()._limit_features(X, {}, high, low, limit)
        if limit is None or X.shape[1] <= limit:
            return X
        return X[:, keep_most_frequent(vocabulary, column_totals(X), limit)]

    def _raise_empty_vocabulary(self) -> NoReturn:
        """Has scikit-learn raise the error, so that it has the installed version's words."""
        super()._count_vocab([], False)
        raise AssertionError("scikit-learn accepted an empty vocabulary")


class TfidfVectorizer(text.TfidfVectorizer, CountVectorizer):
    """Turns documents into a sparse matrix of TF-IDF weights.

    This is `sklearn.feature_extraction.text.TfidfVectorizer` on Lexloom's engine, with the same
    parameters and attributes. It takes the same documents as `lexloom.CountVectorizer`.

    >>> from lexloom import TfidfVectorizer
    >>> vectorizer = TfidfVectorizer().fit(["the cat", "the dog"])
    >>> vectorizer.transform(["the cat"]).toarray().round(2).tolist()
    [[0.81, 0.0, 0.58]]
    """

    __module__ = "lexloom"
    _sklearn_class: ClassVar[type] = text.TfidfVectorizer

    def fit(self, raw_documents: Iterable[Any], y: Any = None) -> Self:
        """Learns the vocabulary and the weights of `raw_documents`. `y` is ignored."""
        if not SKLEARN.is_usable():
            return super().fit(raw_documents, y)
        if not get_config()["skip_parameter_validation"]:
            self._validate_params()
        self._check_params()
        self._warn_for_unused_params()
        self._fit_and_count(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[Any], y: Any = None) -> Any:
        """Fits on `raw_documents`, and returns their weights. `y` is ignored."""
        if not SKLEARN.is_usable():
            return super().fit_transform(raw_documents, y)
        self._check_params()
        return self._weigh(self._fit_and_count(raw_documents))

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """Returns the weights of `raw_documents`, with a row for each."""
        is_fitted = "_tfidf" in self.__dict__ and "vocabulary_" in self.__dict__
        if not is_fitted or not SKLEARN.is_usable():
            return super().transform(raw_documents)
        # This skips scikit-learn's `TfidfVectorizer`, and so returns counts.
        return self._weigh(super(text.TfidfVectorizer, self).transform(raw_documents))

    def _fit_and_count(self, raw_documents: Iterable[Any]) -> Any:
        self._reset_transformer()
        X = super(text.TfidfVectorizer, self).fit_transform(raw_documents)
        if _is_float_csr(X):
            frequencies = partial(_native.document_frequencies, X.indices, X.shape[1])
            self._fit_transformer(X.shape, X.dtype, frequencies)
        else:
            self._tfidf.fit(X)
        return X

    def _reset_transformer(self) -> None:
        """Comes first in a fit, so that one which raises does not leave the old weights in use."""
        names = "norm", "use_idf", "smooth_idf", "sublinear_tf"
        self._tfidf = text.TfidfTransformer(**{name: getattr(self, name) for name in names})

    def _fit_transformer(
        self, shape: tuple[int, int], dtype: Any, get_frequencies: Callable[[], Any]
    ) -> None:
        """Does as `TfidfTransformer.fit`, from document frequencies in place of a matrix."""
        documents, self._tfidf.n_features_in_ = shape
        if self.use_idf:
            # The engine's `idf` cannot serve here. scikit-learn's weights come from NumPy's
            # logarithm in `dtype`, whose last bit differs from that of any other.
            smoothing = int(self.smooth_idf)
            frequencies = (get_frequencies() + smoothing).astype(dtype)
            self._tfidf.idf_ = np.log((documents + smoothing) / frequencies) + 1

    def _weigh(self, X: Any) -> Any:
        """Turns the counts in `X` into weights, natively unless the transformer was changed."""
        transformer = self._tfidf
        idf = getattr(transformer, "idf_", None)
        is_idf_plain = idf is None or (
            type(idf) is np.ndarray
            and (idf.dtype, idf.shape) == (X.dtype, X.shape[1:])
            and idf.flags.carray
        )
        can_run_natively = (
            _is_float_csr(X)
            and is_idf_plain
            and type(transformer) is text.TfidfTransformer
            and transformer.norm in ("l1", "l2", None)
            and getattr(transformer, "n_features_in_", None) == X.shape[1]
        )
        if not can_run_natively:
            return transformer.transform(X, copy=False)
        is_sublinear = bool(transformer.sublinear_tf)
        if not _native.weigh((X.indptr, X.indices), X.data, is_sublinear, idf, transformer.norm):
            assert_all_finite(X.data)
        return X


class HashingVectorizer(_DropIn, text.HashingVectorizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns documents into a sparse matrix in which each term's hash chooses its column.

    This is `sklearn.feature_extraction.text.HashingVectorizer` on Lexloom's engine, with the same
    parameters. It needs no fitting, and takes the same documents as `lexloom.CountVectorizer`.

    >>> from lexloom import HashingVectorizer
    >>> vectorizer = HashingVectorizer(n_features=4, alternate_sign=False, norm=None)
    >>> vectorizer.transform(["foo Foo"]).toarray().tolist()
    [[2.0, 0.0, 0.0, 0.0]]
    """

    __module__ = "lexloom"
    _sklearn_class: ClassVar[type] = text.HashingVectorizer

    def transform(self, X: Iterable[Any]) -> Any:
        """Returns the hashed counts of the documents `X`, with a row for each."""
        dtype = np.dtype(self.dtype)
        can_run_natively = (
            SKLEARN.is_usable()
            and not isinstance(X, str)
            and getattr(self._get_hasher, "__func__", None) is text.HashingVectorizer._get_hasher
            and isinstance(self.n_features, Integral)
            and 0 < int(self.n_features) < 2**31
            # Unsigned and boolean types have their own ways to add up signed counts.
            and (dtype.char in _FLOATS or dtype.kind == "i")
            and dtype.isnative
        )
        if not can_run_natively:
            return super().transform(X if isinstance(X, str) else rows(X))
        self._validate_ngram_range()
        first, documents = peek(X, lambda documents: list(islice(documents, 1)))
        if not first:
            # scikit-learn has its own error for this.
            return super().transform([])

        counter = Counter.hashing(int(self.n_features), bool(self.alternate_sign))
        count_documents(counter, self, documents)
        matrix = csr_matrix(counter.finish(dtype.char, MAX_NARROW), dtype)
        if self.binary:
            matrix.data.fill(1)
        if self.norm in ("l1", "l2") and _is_float_csr(matrix):
            _native.weigh((matrix.indptr, matrix.indices), matrix.data, False, None, self.norm)
            return matrix
        return matrix if self.norm is None else normalize(matrix, norm=self.norm, copy=False)


def _all_agree() -> bool:
    return all(map(agrees_with_sklearn, [CountVectorizer, TfidfVectorizer, HashingVectorizer]))


SKLEARN = Adapter(TESTED, agrees=_all_agree)
