"""A pytest plugin that runs Lark's own tests against Lexloom's class."""

import lark
import lexloom.lark
import pytest

# Besides the classes for the CYK parser, and the tests that Lark itself skips.
CANNOT_APPLY = {
    "TestGrammar.test_errors": "it wants the wording of Lark's messages; test_grammars.py has ours",
}

# `install()` switches the transformers and visitors. Its parser would fall back on Lark's own and
# so hide a refusal, which is why the class is replaced too.
lexloom.lark.install()
lark.Lark = lark.lark.Lark = lexloom.lark.Lark


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "Cyk" not in item.nodeid]
    for item in items:
        if reason := CANNOT_APPLY.get(f"{item.cls.__name__}.{item.name}"):
            item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
