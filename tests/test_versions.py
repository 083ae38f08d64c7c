"""The adapters cope with future releases of Lark, scikit-learn and SciPy.

Each test simulates such a release by editing the source of the installed one as it is imported.
"""

import pytest

# Runs `check` with one module's source edited as it is imported, and prints our warnings.
RELEASE = """
import importlib, importlib.machinery, sys, warnings
module, old, new, version, check = sys.argv[1:]
usual = importlib.machinery.SourceFileLoader.get_code

def get_code(loader, name):
    if name != module:
        return usual(loader, name)
    assert old in (source := loader.get_source(name))
    return compile(source.replace(old, new), loader.path, "exec")

importlib.machinery.SourceFileLoader.get_code = get_code
library = importlib.import_module(module.split(".")[0])
importlib.import_module(module)
library.__version__ = version or library.__version__
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    exec(check)
for warning in caught:
    if "Lexloom" in str(warning.message):
        print(warning.message)
"""

LARK = """
import io, pickle, lark, lexloom.lark

def everything(value):
    if isinstance(value, lark.Tree):
        rest = {key: item for key, item in vars(value).items() if key not in ("children", "_meta")}
        return rest, vars(value.meta), type(value.meta), [*map(everything, value.children)]
    return [getattr(value, name) for name in value.__slots__]

grammar, text = 'start: item+\\nitem: /[a-z]+/ ";"', "ab;c;"
for options in [{}, {"propagate_positions": True}]:
    theirs, ours = (kind.Lark(grammar, parser="lalr", **options) for kind in (lark, lexloom.lark))
    ours.save(saved := io.BytesIO())
    copies = [ours, lexloom.lark.Lark.load(io.BytesIO(saved.getvalue()))]
    if type(ours) is not lark.Lark:
        copies.append(pickle.loads(pickle.dumps(ours)))
    for copy in copies:
        assert everything(copy.parse(text)) == everything(theirs.parse(text))
        assert [*map(everything, copy.lex(text))] == [*map(everything, theirs.lex(text))]
print("native" if "lexloom" in type(ours.parser).__module__ else "Lark's")
"""

SKLEARN = """
import pickle, dask.bag, lexloom, lexloom.dask
from sklearn.feature_extraction import text

documents = ["one otter swims", "an otter dives, an otter swims"]
for name in ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"]:
    ours, theirs = (getattr(kind, name)(ngram_range=(1, 2)) for kind in (lexloom, text))
    on_dask = getattr(lexloom.dask, name)(ngram_range=(1, 2))
    with dask.config.set(scheduler="sync"):
        on_dask.fit(dask.bag.from_sequence(documents, npartitions=2))
    expected = theirs.fit_transform(documents)
    first, loaded = ours.fit_transform(documents), pickle.loads(pickle.dumps(ours))
    for matrix in [first, loaded.transform(documents), on_dask.transform(documents)]:
        assert abs(matrix - expected).max() < 1e-12
        assert getattr(matrix, "entries", None) == getattr(expected, "entries", None)
    for fitted in (ours, on_dask):
        assert getattr(fitted, "vocabulary_", None) == getattr(theirs, "vocabulary_", None)
"""

# An edit is a module, a part of its source, and the replacement for that part.
STORE = "        self._meta = meta\n"
ONE_MORE_ATTRIBUTE = "lark.tree", STORE, STORE + "        self.size = len(children)\n"
META_IS_A_DICT = "lark.tree", "class Meta:", "class Meta(dict):"


@pytest.mark.parametrize(
    "edit",
    [
        ONE_MORE_ATTRIBUTE,
        META_IS_A_DICT,
        ("lark.lexer", "t.end_pos = line_ctr.char_pos", "t.end_pos = line_ctr.char_pos - 1"),
        ("lark.lexer", "_regexp_has_newline", "_may_hold_newline"),
    ],
    ids=["tree", "meta", "token", "renamed"],
)
def test_a_lark_that_differs_runs_its_own_code(python, edit):
    engine, warning = python(RELEASE, *edit, "9.0.0", LARK).splitlines()
    assert engine == "Lark's"
    assert "lark 9.0.0 (tested: 1.3.0 to" in warning


def test_a_new_lark_that_agrees_runs_natively(python):
    assert python(RELEASE, "lark.tree", "", "", "9.0.0rc1", LARK) == "native"


@pytest.mark.parametrize("edit", [ONE_MORE_ATTRIBUTE, META_IS_A_DICT], ids=["tree", "meta"])
def test_patched_classes_are_made_by_their_constructors(python, edit):
    assert python(RELEASE, *edit, "", LARK) == "native"


def test_an_old_lark_gets_a_message(python):
    check = "try: import lexloom.lark\nexcept ImportError as error: print(error)"
    message = python(RELEASE, "lark.tree", "", "", "1.2.2", check)
    assert "needs Lark 1.3.0 or later, and 1.2.2 is installed" in message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('space_join = " ".join', 'space_join = "_".join'),
        ("self.idf_ += 1.0", "self.idf_ += 2.0"),
        ("_limit_features", "_prune_features"),
    ],
    ids=["joiner", "idf", "renamed"],
)
def test_a_scikit_learn_that_differs_runs_its_own_code(python, old, new):
    printed = python(RELEASE, "sklearn.feature_extraction.text", old, new, "9.0.0", SKLEARN)
    [warning] = printed.splitlines()
    assert "sklearn 9.0.0 (tested: 1.6.0 to" in warning


def test_a_scipy_that_differs_builds_its_own_matrices(python):
    check = "self.check_format(full_check=False)"
    edit = "scipy.sparse._compressed", check, f"{check}; self.entries = len(self.data)"
    [warning] = python(RELEASE, *edit, "9.0.0", SKLEARN).splitlines()
    assert "scipy 9.0.0" in warning


def test_a_new_scikit_learn_and_scipy_that_agree_run_natively(python):
    check = "import scipy; scipy.__version__ = '9.0'\n" + SKLEARN
    check += "print(type(vars(lexloom.CountVectorizer().fit(documents))['vocabulary_']).__name__)"
    assert python(RELEASE, "sklearn.base", "", "", "9.0.0", check) == "Vocabulary"
