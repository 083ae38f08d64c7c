"""A vectorizer's pickle is named, versioned data, and those of version 1 still load."""

import pickle
from pathlib import Path

import lexloom
import pytest
from sklearn.feature_extraction import text
from test_against_sklearn import NAMES, assert_same

DOCUMENTS = ["One otter swims", "an otter dives, an otter swims", "the café is closed", "the end"]
LATER = ["the otter swims", "a beaver at the café"]


def test_version_1_loads():
    stored = pickle.loads((Path(__file__).parent / "data/version1.pickle").read_bytes())
    edited = text.CountVectorizer().fit(DOCUMENTS)
    edited.vocabulary_["beaver"] = edited.vocabulary_.pop("otter")
    expected = {
        "counts": text.CountVectorizer(ngram_range=(1, 2)).fit(DOCUMENTS),
        "edited": edited,
        "fixed": text.CountVectorizer(vocabulary=["otter", "the"]),
        "tfidf": text.TfidfVectorizer(sublinear_tf=True).fit(DOCUMENTS),
        "hashing": text.HashingVectorizer(n_features=16),
        "unfitted": text.TfidfVectorizer(min_df=2).fit(DOCUMENTS),
        "dask": text.CountVectorizer(min_df=2).fit(DOCUMENTS),
    }
    stored["unfitted"].fit(DOCUMENTS)
    for name, theirs in expected.items():
        assert_same(stored[name].transform(LATER), theirs.transform(LATER))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
def test_a_copy_has_the_same_attributes_and_results(name, protocol):
    ours = getattr(lexloom, name)().fit(DOCUMENTS)
    ours.version = "the user's own"
    loaded = pickle.loads(pickle.dumps(ours, protocol))
    assert vars(loaded).keys() == vars(ours).keys() - {"_stop_words_id"}
    assert loaded.version == ours.version
    assert_same(loaded.transform(LATER), ours.transform(LATER))


def test_a_later_version_is_refused(monkeypatch):
    fitted = lexloom.CountVectorizer().fit(DOCUMENTS)
    with monkeypatch.context() as patch:
        patch.setattr("lexloom._pickles.VERSION", 99)
        pickles = [pickle.dumps(lexloom.HashingVectorizer()), pickle.dumps(vars(fitted))]
    for data in pickles:
        with pytest.raises(ValueError, match="version 99"):
            pickle.loads(data)
