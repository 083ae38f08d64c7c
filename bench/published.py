"""Other projects' Lark grammars, with their options and real files, for tests and benchmarks.

The packages are unpacked under target/published when they are first needed.
"""

import ast
import importlib.metadata
import json
import re
import runpy
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import lark
from lark.indenter import PythonIndenter

HOME = Path(__file__).parent.parent / "target/published"
LARKS_OWN = Path(lark.__file__).parent / "grammars"

# Lark builds more slowly if it finds `interegular`, which most installations of it lack.
lark.lexer.has_interegular = False


def wheel(name: str, version: str) -> Path:
    return _unpacked(name, version, "--only-binary", "zip")


def source_archive(name: str, version: str) -> Path:
    return next(_unpacked(name, version, "--no-binary", "gztar").iterdir())


def _unpacked(name: str, version: str, form: str, archive: str) -> Path:
    folder = HOME / f"{name}-{version}-{archive}"
    if not folder.exists():
        HOME.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=HOME) as work:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", work]
            subprocess.run([*pip, form, name, f"{name}=={version}"], check=True)
            shutil.unpack_archive(next(Path(work).iterdir()), Path(work, "files"), archive)
            Path(work, "files").rename(folder)
    return folder


class Published(NamedTuple):
    grammar: Path
    # As its project passes them, but for the cache.
    options: dict[str, Any]
    texts: list[str]

    def open(self, kind: type[lark.Lark], **changes: Any) -> lark.Lark:
        return kind.open(str(self.grammar), parser="lalr", **self.options | changes)


def files(folder: Path, pattern: str) -> list[str]:
    return [path.read_text(encoding="utf-8") + "\n" for path in sorted(folder.glob(pattern))]


def python() -> Published:
    options = {"start": "file_input", "postlex": PythonIndenter()}
    library = Path(json.__file__).parent.parent
    texts = files(library, "json/*.py") + files(library, "asyncio/*.py")
    return Published(LARKS_OWN / "python.lark", options, texts)


def larks_own() -> Published:
    return Published(LARKS_OWN / "lark.lark", {}, files(LARKS_OWN, "*.lark"))


def hcl() -> Published:
    home = wheel("python-hcl2", "8.4.0") / "hcl2"
    postlex = runpy.run_path(str(home / "postlexer.py"))["PostLexer"]()
    texts = files(wheel("nebari", "2025.10.1"), "**/*.tf")
    return Published(home / "hcl2.lark", {"propagate_positions": True, "postlex": postlex}, texts)


def cel() -> Published:
    def literals(token: lark.Token) -> lark.Token:
        return lark.Token("BOOL_LIT", token.value) if token in ("true", "false") else token

    home = source_archive("cel-python", "0.5.0")
    options = {
        "start": "expr",
        "debug": True,
        "g_regex_flags": re.M,
        "lexer_callbacks": {"IDENT": literals},
        "propagate_positions": True,
        "maybe_placeholders": False,
        "priority": "invert",
    }
    features = "".join(files(home, "features/*.feature"))
    quoted = re.findall(r"When CEL expression ('[^'\\]*') is evaluated", features)
    return Published(home / "src/celpy/cel.lark", options, [*map(ast.literal_eval, quoted)])


def requirements() -> Published:
    home = wheel("poetry-core", "2.5.0") / "poetry/core/version/grammars"
    lines = {
        line
        for distribution in importlib.metadata.distributions()
        for line in distribution.requires or []
    }
    return Published(home / "pep508.lark", {}, sorted(lines))


def markers() -> Published:
    whole = requirements()
    texts = [line.split(";", 1)[1] for line in whole.texts if ";" in line]
    return Published(whole.grammar.with_name("markers.lark"), {}, texts)


def vyper() -> Published:
    class Indenter(PythonIndenter):
        tab_len = 4

    home = source_archive("vyper", "0.4.3")
    options = {"start": "module", "postlex": Indenter()}
    return Published(home / "vyper/ast/grammar.lark", options, files(home, "**/*.vy*"))


def gdscript() -> Published:
    home = wheel("gdtoolkit", "4.5.0") / "gdtoolkit/parser"
    postlex = runpy.run_path(str(home / "gdscript_indenter.py"))["GDScriptIndenter"]()
    options = {"postlex": postlex, "maybe_placeholders": False, "regex": True}
    texts = files(wheel("dcc-mcp-godot", "0.9.12"), "**/*.gd")
    return Published(home / "gdscript.lark", options, texts)


def gdscript_comments() -> Published:
    whole = gdscript()
    return whole._replace(grammar=whole.grammar.with_name("comments.lark"))


def bicep() -> Published:
    home = source_archive("pycep-parser", "0.7.1")
    options = {"propagate_positions": True, "regex": True}
    # The project refuses its invalid examples before it parses; Lark never ends on one of them.
    texts = files(home, "**/[!i]*/*.bicep")
    return Published(home / "pycep/bicep.lark", options, texts)


GRAMMARS: dict[str, Callable[[], Published]] = {
    "python": python,
    "lark": larks_own,
    "hcl": hcl,
    "cel": cel,
    "requirements": requirements,
    "markers": markers,
    "vyper": vyper,
    "gdscript": gdscript,
    "gdscript comments": gdscript_comments,
    "bicep": bicep,
}
