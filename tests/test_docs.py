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
# A shell command, and the lines that the manual shows as its output.
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)


def has_examples(page):
    return any(block[1] in ("pycon", "console") for block in BLOCK.finditer(page.read_text()))


def check_command(line, shown):
    """Runs a shell command. It must fail if the manual shows an error, and otherwise succeed."""
    script = f"set -o pipefail; exec 2>&1; {line}"
    done = subprocess.run(["bash", "-c", script], capture_output=True)
    assert done.stdout.decode() == shown, line
    shows_error = re.search("^error: ", shown, re.M) is not None
    assert done.returncode == (1 if shows_error else 0), line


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
            for line, shown in COMMAND.findall(body):
                check_command(line, shown)
