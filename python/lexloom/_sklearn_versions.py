"""The releases of scikit-learn that are tested, and the sample that vets any other."""

from typing import Any

import numpy as np
from sklearn.feature_extraction import text

from lexloom._versions import Tested

TESTED = Tested("sklearn", "1.6.0", "1.10.0")

_DOCUMENTS = [
    "The cat  sat on the mat; the CAT's café\tis naïve.",
    "A dog, a cat and ½ of İstanbul: x_1 ΟΔΟΣ 東京 dog dog",
    "",
    "the mat and the dog sat",
]
_ANALYSES: list[dict[str, Any]] = [
    {},
    {"ngram_range": (1, 3), "stop_words": "english", "strip_accents": "unicode"},
    {"analyzer": "char", "ngram_range": (1, 3), "strip_accents": "ascii", "binary": True},
    {"analyzer": "char_wb", "ngram_range": (2, 5), "lowercase": False},
]
_SAMPLES: dict[str, list[dict[str, Any]]] = {
    "CountVectorizer": [
        *_ANALYSES,
        {"min_df": 2, "max_df": 0.7, "max_features": 3},
        {"vocabulary": ["dog", "cat", "otter"]},
    ],
    "TfidfVectorizer": [
        {},
        {"sublinear_tf": True, "smooth_idf": False, "norm": "l1", "dtype": np.float32},
        {"use_idf": False, "norm": None},
    ],
    "HashingVectorizer": [{}, {"n_features": 7, "alternate_sign": False, "norm": "l1"}],
}


def _are_close(ours: Any, theirs: Any) -> bool:
    if (type(ours), ours.dtype, ours.shape) != (type(theirs), theirs.dtype, theirs.shape):
        return False
    return bool(abs(ours - theirs).max() <= (1e-6 if ours.dtype == np.float32 else 1e-12))


def agrees_with_sklearn(our_class: type) -> bool:
    """Whether `our_class` gives the results of scikit-learn's class of that name on the sample."""
    name = our_class.__name__
    later = ["cat and otter, " + _DOCUMENTS[1]]
    for options in _SAMPLES[name]:
        ours, theirs = our_class(**options), getattr(text, name)(**options)
        is_same = (
            _are_close(ours.fit_transform(_DOCUMENTS), theirs.fit_transform(_DOCUMENTS))
            and _are_close(ours.fit(_DOCUMENTS).transform(later), theirs.transform(later))
            and getattr(ours, "vocabulary_", None) == getattr(theirs, "vocabulary_", None)
            # A fitted attribute that we do not set would show that fitting has a new step.
            and vars(ours).keys() >= vars(theirs).keys() - {"_stop_words_id"}
        )
        if not is_same:
            return False
    return True
