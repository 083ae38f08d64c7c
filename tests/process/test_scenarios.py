"""The program may exit, fork, take a signal or run out of memory during any public call."""

import subprocess
import sys
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).with_name("scenarios.py")


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("scenario", ["exit", "fork", "signal", "memory"])
def test_every_call(scenario):
    done = subprocess.run([sys.executable, SCENARIOS, scenario], capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("", "", 0)
