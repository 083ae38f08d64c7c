"""Editors read the stub of the native module, so it must carry the module's docstrings."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

from lexloom import _native

ROOT = Path(__file__).parent.parent


def test_the_stub_has_the_docstrings_of_the_module():
    line = [sys.executable, ROOT / "scripts/copy-docstrings", "--check"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("", "", 0)


def test_a_method_is_documented_where_an_editor_looks():
    def named(name, parent):
        return next(node for node in parent.body if getattr(node, "name", None) == name)

    stub = ast.parse((ROOT / "python/lexloom/_native.pyi").read_bytes())
    docstring = ast.get_docstring(named("scan", named("Lexer", stub)))
    assert docstring
    assert docstring == inspect.getdoc(_native.Lexer.scan)
