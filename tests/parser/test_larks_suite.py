"""Lark's own tests, from its source archive. larks_suite.py lists those that cannot apply."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lark
import published

# Left out: test_cache looks into cache files, and we write none; test_tools is about Lark's
# standalone generator; test_nearley needs a JavaScript engine and files that the archive lacks;
# test_pattern_matching uses nothing of ours.
MODULES = [
    *"parser grammar lexer logger python_grammar reconstructor".split(),
    *"tree_forest_transformer tree_templates trees".split(),
]


def test_larks_suite(tmp_path):
    shutil.copytree(
        published.source_archive("lark", lark.__version__) / "tests", tmp_path / "tests"
    )
    line = [sys.executable, "-m", "pytest", "-q", "-p", "larks_suite", "--timeout=100"]
    line += [f"tests/test_{name}.py" for name in MODULES]
    paths = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-20_000:]
    assert int(re.findall(r"(\d+) passed", done.stdout)[-1]) > 800
