"""The settings of all tests, the quick tier, and fixtures that run other programs."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

TESTS = Path(__file__).parent

# What `pytest --quick` runs: files that touch every part, take seconds, and need no download.
QUICK_FILES = [
    "lexer/test_against_re.py",
    "lexer/test_api.py",
    "lexer/test_command.py",
    "lexer/test_rule_files.py",
    "lexer/test_worked_examples.py",
    "lexicon/test_dict_command.py",
    "lexicon/test_keywords.py",
    "lexicon/test_mapping.py",
    "machines/test_machine.py",
    "parser/test_install.py",
    "parser/test_lark_surface.py",
    "parser/test_native_trees.py",
    "parser/test_yacc.py",
    "process/test_collector.py",
    "scale/test_arrow.py",
    "scale/test_pickles.py",
    "scale/test_read_documents.py",
    "subword/test_pipelines.py",
    "test_docs.py",
    "test_docstrings.py",
    "test_help.py",
    "test_sharing.py",
    "test_stubs.py",
    "vectorizers/test_against_sklearn.py",
    "writing/test_targets.py",
]


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run the quick tier, with no download")


def pytest_configure(config):
    is_quick = config.getoption("quick")
    settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        max_examples=(30 if is_quick else 300) * int(os.environ.get("LEXLOOM_TEST_SCALE", "1")),
        # A busy machine must not fail a test. The other health checks stay on.
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("seeded")
    if is_quick:
        configure_quick_tier(config)


def configure_quick_tier(config):
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        config.args = [str(TESTS / name) for name in QUICK_FILES]
    # With the hub offline and its cache empty, the same tests skip on every machine.
    empty_cache = tempfile.TemporaryDirectory()
    config.add_cleanup(empty_cache.cleanup)
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=empty_cache.name)
    # A test that fetches a package does not belong in this tier, and fails.
    os.environ["PIP_NO_INDEX"] = "1"
    # In CI a test would fail for lack of a download or a program.
    os.environ.pop("CI", None)


@pytest.fixture
def command():
    """Runs the installed command line, and checks its exit status.

    It returns the standard output, or the standard error if a failure is expected.
    """

    def run(*arguments, stdin=b"", status=0, **options):
        line = [sys.executable, "-m", "lexloom", *map(str, arguments)]
        done = subprocess.run(line, input=stdin, capture_output=True, **options)
        assert done.returncode == status, done.stderr.decode()
        return (done.stderr if status else done.stdout).decode()

    return run


@pytest.fixture
def python():
    """Runs a program in a process of its own, and returns what it prints."""

    def run(program, *arguments, **environment):
        line = [sys.executable, "-c", program, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def program():
    """Finds a program that a test needs. Without it the test is skipped, or in CI fails."""

    def find(name):
        if not (path := shutil.which(name)):
            if "CI" in os.environ:
                pytest.fail(f"needs the program {name}")
            pytest.skip(f"needs the program {name}")
        return path

    return find
