"""A real job for each of some packages on Lark: package_jobs.py NAME TEXTS.json REPORT.json

`packages.py` runs this. No job knows of Lexloom.
"""

# The packages are installed only when the benchmark runs.
# mypy: disable-error-code="import-not-found"

import ast
import hashlib
import json
import opcode
import signal
import sys
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from time import perf_counter
from types import FrameType

# Before poetry-core can put its own copy in front.
import lark


def digest(work: Callable[[str], object], texts: list[str]) -> str:
    """Texts from tests include some that the package must refuse. Those give the error's name."""
    whole, refused = hashlib.sha256(), 0
    for text in texts:
        try:
            output = work(text)
        except Exception as error:
            output, refused = type(error).__name__, refused + 1
            if refused > len(texts) / 3:
                raise
        whole.update(f"{output}\0".encode())
    return f"{whole.hexdigest()[:16]}, {refused} of {len(texts)} refused"


def attributes(value: object) -> object:
    """Describes an object whose `repr` is its address."""
    if isinstance(value, Enum) or not hasattr(value, "__dict__"):
        return str(value)
    return type(value).__name__, vars(value)


def python_hcl2(texts: list[str]) -> str:
    import hcl2

    return digest(hcl2.loads, texts)


def cel_python(texts: list[str]) -> str:
    import celpy

    environment = celpy.Environment()

    def evaluate(text: str) -> object:
        program = environment.program(environment.compile(text))
        try:
            return program.evaluate({})
        except celpy.CELEvalError:
            return "no value"

    return digest(evaluate, texts)


def poetry_core(texts: list[str]) -> str:
    from poetry.core.packages.dependency import Dependency

    return digest(lambda text: Dependency.create_from_pep_508(text).to_pep_508(), texts)


def vyper(texts: list[str]) -> str:
    """The compiler reads contracts without Lark. It uses Lark for Venom, its intermediate code."""
    from vyper.venom.parser import parse_venom

    def instructions(text: str) -> object:
        blocks = parse_venom(text).get_basic_blocks()
        return [block.instructions for block in blocks]

    return digest(instructions, texts)


def gdtoolkit(texts: list[str]) -> str:
    from gdtoolkit.formatter import format_code
    from gdtoolkit.linter import lint_code

    return digest(lambda text: (format_code(text, 100), sorted(map(repr, lint_code(text)))), texts)


def pycep_parser(texts: list[str]) -> str:
    from pycep import BicepParser

    parser = BicepParser(add_line_numbers=True)
    return digest(lambda text: parser.parse(text=text), texts)


def firepit(texts: list[str]) -> str:
    from firepit.stix20 import stix2sql

    return digest(lambda text: stix2sql(text, text.lstrip("[( ").split(":")[0]), texts)


def eql(texts: list[str]) -> str:
    from eql import parse_query

    return digest(lambda text: parse_query(text).render(), texts)


def kestrel_lang(texts: list[str]) -> str:
    from kestrel.syntax.parser import parse_kestrel

    return digest(lambda text: json.dumps(parse_kestrel(text), default=attributes), texts)


def miniwdl(texts: list[str]) -> str:
    import WDL

    def outline(node: WDL.SourceNode) -> object:
        return type(node).__name__, node.pos, [*map(outline, node.children)]

    return digest(lambda text: outline(WDL.parse_document(text)), texts)


def decaylanguage(texts: list[str]) -> str:
    from decaylanguage import DecFileParser

    def modes(text: str) -> object:
        parser = DecFileParser.from_string(text)
        parser.parse()
        return [*map(parser.list_decay_modes, parser.list_decay_mother_names())]

    return digest(modes, texts)


def pygeofilter(texts: list[str]) -> str:
    from pygeofilter.parsers.ecql import parse

    return digest(lambda text: json.dumps(parse(text), default=attributes), texts)


def gotranx(texts: list[str]) -> str:
    from gotranx.load import ode_from_string

    def derivatives(text: str) -> object:
        model = ode_from_string(text, remove_singularities=False)
        return [(it.name, it.expr) for it in model.state_derivatives]

    return digest(derivatives, texts)


def synapse(texts: list[str]) -> str:
    from synapse.lib.parser import parseQuery

    return digest(parseQuery, texts)


def rfc3987_syntax(texts: list[str]) -> str:
    from rfc3987_syntax import is_valid_syntax

    return digest(lambda text: is_valid_syntax("iri_reference", text), texts)


def sympy(texts: list[str]) -> str:
    from sympy.parsing.latex import parse_latex

    return digest(lambda text: parse_latex(text, backend="lark"), texts)


def pymlir(texts: list[str]) -> str:
    from mlir import parse_string

    return digest(lambda text: parse_string(text).dump(), texts)


def qastle(texts: list[str]) -> str:
    from qastle import text_ast_to_python_ast

    return digest(lambda text: ast.dump(text_ast_to_python_ast(text)), texts)


class Sampler:
    """Adds up the time spent in Lark and Lexloom: building parsers, parsing and walking trees.

    A timer interrupts every millisecond. The time since the last sample goes to the innermost
    frame that belongs to Lark, Lexloom, the package, the job or an import. So a library counts for
    its caller, a callback for the package, and a parser built during an import for Lark.

    Native code delays the interruption, often until a callback is entered. A frame that has not
    yet begun therefore passes its sample to its caller.
    """

    def __init__(self, package: str) -> None:
        self.package = package
        self.seconds = 0.0
        self.last = perf_counter()

    def sample(self, _signal: int, frame: FrameType | None) -> None:
        elapsed = perf_counter() - self.last
        if frame and frame.f_code.co_code[frame.f_lasti] == opcode.opmap["RESUME"]:
            frame = frame.f_back
        while frame and frame.f_code.co_name != "<module>":
            module = frame.f_globals.get("__name__", "").partition(".")[0]
            if module in ("lark", "lexloom"):
                self.seconds += elapsed
                break
            if module in ("__main__", "importlib") or self.package in frame.f_code.co_filename:
                break
            frame = frame.f_back
        self.last = perf_counter()
        signal.setitimer(signal.ITIMER_REAL, 0.001)


def main(name: str, texts: str, report: str) -> None:
    job = globals()[name.replace("-", "_")]
    sampler = Sampler(f"{name}-")
    signal.signal(signal.SIGALRM, sampler.sample)
    signal.setitimer(signal.ITIMER_REAL, 0.001)
    try:
        result = job(json.loads(Path(texts).read_bytes()))
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
    fields = {"digest": result, "seconds": sampler.seconds, "lark": lark.__file__}
    Path(report).write_text(json.dumps(fields), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
