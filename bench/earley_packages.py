"""Packages that use Lark's Earley parser. Their own tests supply the texts."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import lark
from published import source_archive, wheel

# For each package: its version, pytest's arguments, and the packages that those need.
PACKAGES: dict[str, tuple[str, str, list[tuple[str, str]]]] = {
    "rfc3987-syntax": ("1.1.0", "tests", []),
    "sympy": ("1.14.0", "sympy/parsing/tests/test_latex_lark.py", [("mpmath", "1.3.0")]),
    # The archive lacks the file that this one test reads.
    "pymlir": (
        "0.5",
        "tests --deselect tests/test_toy.py::test_toy_advanced",
        [("parse", "1.22.4")],
    ),
    # The archive lacks the `__init__.py` that the default way of importing these tests needs.
    "qastle": ("0.19.0", "tests --import-mode importlib", []),
}


class Recorded(NamedTuple):
    grammar: str
    options: dict[str, Any]
    # Each text, with the start rule that was named for it.
    texts: list[tuple[str, str | None]]

    def build(self, kind: type[lark.Lark], **changes: Any) -> lark.Lark:
        return kind(self.grammar, **self.options | changes)


@functools.cache
def run_tests(name: str) -> Recorded:
    """Runs a package's tests on Lexloom, and returns what they parsed. They must pass."""
    version, tests, needs = PACKAGES[name]
    home = source_archive(name, version)
    folders = [home, home / "src", Path(__file__).parent, *(wheel(*need) for need in needs)]
    paths = [*map(str, folders), *filter(None, [os.environ.get("PYTHONPATH")])]
    with TemporaryDirectory() as work:
        record = Path(work, "parses.json")
        environment = {"PYTHONPATH": os.pathsep.join(paths), "RECORDED_PARSES": str(record)}
        line = [sys.executable, "-m", "pytest", "-q", "-p", "record_parses", "-c", os.devnull]
        line += ["-p", "no:cacheprovider", "--rootdir", ".", *tests.split()]
        done = subprocess.run(
            line, cwd=home, env=os.environ | environment, capture_output=True, text=True
        )
        if done.returncode != 0:
            raise RuntimeError(f"the tests of {name} fail:\n{done.stdout[-20_000:]}{done.stderr}")
        fields = json.loads(record.read_text(encoding="utf-8"))
    texts = list(dict.fromkeys(map(tuple, fields["texts"])))
    return Recorded(fields["grammar"], fields["options"], texts)
