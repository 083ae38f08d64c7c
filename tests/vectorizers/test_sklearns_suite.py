"""All of scikit-learn's tests of its text module, from the installed wheel, on our classes."""

import lexloom
import sklearn.feature_extraction.text as text


def load():
    ours = {name: getattr(lexloom, name) for name in vars(text) if name.endswith("Vectorizer")}
    theirs = {name: getattr(text, name) for name in ours}
    # The suite binds the classes as it is imported, in its parameter lists too.
    vars(text).update(ours)
    try:
        import sklearn.feature_extraction.tests.test_text as suite
    finally:
        vars(text).update(theirs)
    assert suite.CountVectorizer is lexloom.CountVectorizer
    return {name: test for name, test in vars(suite).items() if name.startswith("test_")}


globals().update(load())
