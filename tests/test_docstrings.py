"""Every public class and call has a docstring that names its parameters, and its examples run."""

import doctest
import inspect
import re

import lexloom
import lexloom.dask
import lexloom.lark
import pytest

# Their parameters are described by the libraries that they stand in for.
DROP_INS = {
    "CountVectorizer": lexloom.CountVectorizer,
    "HashingVectorizer": lexloom.HashingVectorizer,
    "TfidfVectorizer": lexloom.TfidfVectorizer,
    "lark.Lark": lexloom.lark.Lark,
    "dask.CountVectorizer": lexloom.dask.CountVectorizer,
    "dask.HashingVectorizer": lexloom.dask.HashingVectorizer,
    "dask.TfidfVectorizer": lexloom.dask.TfidfVectorizer,
}
OWN = {name: getattr(lexloom, name) for name in lexloom.__all__ if name != "__version__"}
OWN |= {
    f"dask.{name}": item
    for name, item in vars(lexloom.dask).items()
    if inspect.isfunction(item) and item.__module__ == "lexloom.dask" and name[0] != "_"
}


def members(kind):
    """The public methods and properties that Lexloom's own classes give `kind`."""
    fields = getattr(kind, "_fields", ())
    for base in kind.__mro__:
        if base.__module__.startswith("lexloom"):
            for name in vars(base):
                member = getattr(kind, name, None)
                is_call = inspect.isroutine(member) or inspect.isdatadescriptor(member)
                if is_call and name[0] != "_" and name not in fields:
                    yield name, member


def parameters(item):
    try:
        found = inspect.signature(item).parameters.values()
    except (TypeError, ValueError):
        return []
    named = [one.name for one in found if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    return [name for name in named if name not in ("self", "cls") and name[0] != "_"]


ITEMS = dict(OWN)
for owner, kind in OWN.items():
    if inspect.isclass(kind):
        ITEMS |= {f"{owner}.{name}": member for name, member in members(kind)}


@pytest.mark.parametrize("name", ITEMS)
def test_the_docstring_names_each_parameter(name):
    text = inspect.getdoc(ITEMS[name]) or ""
    prose = text.split(">>>")[0]
    assert prose.strip()
    assert [one for one in parameters(ITEMS[name]) if not re.search(rf"\b{one}\b", prose)] == []


@pytest.mark.parametrize("name", ITEMS | DROP_INS)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    item = (ITEMS | DROP_INS)[name]
    examples = doctest.DocTestParser().get_doctest(item.__doc__ or "", {}, name, None, 0)
    assert examples.examples or not inspect.isclass(item)
    assert doctest.DocTestRunner().run(examples).failed == 0
