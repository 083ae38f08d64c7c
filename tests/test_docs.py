"""The manual's Python and shell examples give what it says. Cargo runs the Rust ones."""

import doctest
import gc
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block with a name after its language is a file that later examples read.
BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```$", re.M | re.S)


def has_examples(page):
    return any(block[1] in ("pycon", "console") for block in BLOCK.finditer(page.read_text()))


@pytest.fixture
def _collected():
    """Collects the garbage of `datasets.map(num_proc=…)` before it is blamed on another test.

    Once Dask is imported, the exceptions that `map` gets from its queue are unpickled with their
    tracebacks. Those hold the reader's `BytesIO` and a view of it in a cycle, and Python 3.14
    reports a `BufferError` when it finalizes that. Lexloom has no part in it.
    """
    yield
    gc.collect()


@pytest.mark.usefixtures("_collected")
@pytest.mark.filterwarnings("ignore:.*_io.BytesIO:pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, title, body in BLOCK.findall(page.read_text()):
        if title:
            Path(title).write_text(body)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(body, names, page.name, None, 0)
            outcome = doctest.DocTestRunner().run(examples, clear_globs=False)
            assert outcome.failed == 0
            names = examples.globs
        elif language == "console":
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.M):
                done = subprocess.run(["bash", "-c", f"exec 2>&1; {line}"], capture_output=True)
                assert done.stdout.decode() == shown, line
