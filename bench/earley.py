"""Earley's algorithm beside Lark's: earley.py CORPORA [CASE…]."""

import gc
import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import earley_packages
import lark
import lexloom
import lexloom.lark
import published
from timing import row, seconds

JSON_GRAMMAR = (Path(__file__).parent / "grammars/json.lark").read_text()


class Case(NamedTuple):
    grammar: str
    options: dict[str, Any]
    small: list[str]
    large: str

    def build(self, kind: type[lark.Lark], **changes: Any) -> lark.Lark:
        return kind(self.grammar, **self.options | changes)

    def native(self, algorithm: Any) -> lexloom.Parser:
        names = "start", "keep_all_tokens", "maybe_placeholders"
        options = {name: self.options[name] for name in names if name in self.options}
        if "postlex" in self.options:
            options["indentation"] = lexloom.Indentation()
        if path := self.options.get("source_path"):
            options["source_path"] = str(Path(path, "grammar.lark"))
        return lexloom.Parser(self.grammar, algorithm=algorithm, **options)


def json_text(corpora: Path, size: int) -> list[str]:
    """Real documents, of about `size` characters together."""
    interfaces = json.loads((corpora / "json.txt").read_bytes())["api"].values()
    texts: list[str] = []
    for interface in interfaces:
        texts.append(json.dumps(interface["__compat"], indent=1))
        size -= len(texts[-1])
        if size < 0:
            break
    return texts


def load(name: str, corpora: Path) -> Case:
    if name == "json":
        texts = json_text(corpora, 100_000)
        return Case(JSON_GRAMMAR, {}, texts[:20], f"[{','.join(texts)}]")
    if name == "python":
        case = published.python()
        texts = sorted(case.texts, key=len)
        small = ["x = f(1)\n", *texts[:4]]
        return Case(case.grammar.read_text(), case.options, small, texts[len(texts) * 2 // 3])

    recorded = earley_packages.run_tests(name)
    options = recorded.options | {"ambiguity": "resolve"}
    if name == "rfc3987-syntax":
        options["start"] = "iri"
    parser = lexloom.lark.Lark(recorded.grammar, **options)
    # The explicit trees of pymlir's longer texts have millions of nodes.
    small = [text for text, _ in recorded.texts if len(text) < 1000 and is_valid(parser, text)]
    small = small[:: 1 + len(small) // 40]
    large = {
        "rfc3987-syntax": "https://example.org" + "/wiki/Caf%C3%A9_(2)" * 100 + "?q=é&n=1#top",
        "sympy": " + ".join([r"\frac{x^{2}}{\sqrt{y + 1}}", r"3 \cdot \alpha"] * 25),
        "pymlir": "\n".join(text for text in small if text.strip().startswith("module")),
        "qastle": f"(list {' '.join([text for text in small if text.startswith('(')] * 10)})",
    }
    return Case(recorded.grammar, options, small, large[name])


def is_valid(parser: lark.Lark | lexloom.Parser, text: str) -> bool:
    try:
        parser.parse(text)
    except (lark.UnexpectedInput, lexloom.ParseError):
        return False
    return True


def parsing(name: str, case: Case) -> None:
    native = case.native("earley")
    try:
        lalr = case.native("lalr")
    except lexloom.RuleError:
        lalr = None
    for size, texts in {"small": case.small, "large": [case.large]}.items():
        units = sum(map(len, texts))
        show = partial(kilobytes_a_second, units)
        title = f"{name}, {size} ({units // len(texts):,} characters)"
        native_time = seconds(native.parse, texts, 10)
        for ambiguity, target in [("resolve", 100), ("explicit", 50)]:
            ours = case.build(lexloom.lark.Lark, ambiguity=ambiguity)
            theirs = case.build(lark.Lark, ambiguity=ambiguity)
            times = {
                "Lexloom": seconds(ours.parse, texts, 10),
                "Lark": seconds(theirs.parse, texts, 2),
            }
            row(f"{title}, `{ambiguity}`, KB/s", times, target, show)
            if ambiguity == "resolve":
                assert all(ours.parse(text) == theirs.parse(text) for text in texts)
                row(f"{title}, native tree, KB/s", times | {"Lexloom": native_time}, 300, show)
        if lalr and name in ("json", "python", "qastle"):
            times = {"Earley": native_time, "LALR": seconds(lalr.parse, texts, 10)}
            row(f"{title}, native tree, KB/s", times, 0.2, show)


def beside_lalr(name: str) -> None:
    """A grammar that was written for LALR(1), with conflicts or terminals that overlap."""
    case = published.GRAMMARS[name]()
    options = {key: value for key, value in case.options.items() if key in {"start", "regex"}}
    if "postlex" in case.options:
        options["indentation"] = lexloom.Indentation()
    earley = lexloom.Parser.from_file(case.grammar, algorithm="earley", **options)
    lalr = lexloom.Parser.from_file(case.grammar, **options)
    texts = [text for text in case.texts if is_valid(earley, text) and is_valid(lalr, text)]
    times = {"Earley": seconds(earley.parse, texts, 10), "LALR": seconds(lalr.parse, texts, 10)}
    row(f"{name}, native tree, KB/s", times, 0.2, partial(kilobytes_a_second, sum(map(len, texts))))


def kilobytes_a_second(units: int, seconds: float) -> str:
    speed = units / seconds / 1e3
    return f"{speed:,.{int(speed < 100)}f}"


def building(name: str, case: Case) -> None:
    def first_parse(kind: type[lark.Lark], text: str) -> object:
        return case.build(kind).parse(text)

    text = sorted(case.small, key=len)[len(case.small) // 4]
    kinds = {"Lexloom": lexloom.lark.Lark, "Lark": lark.Lark}
    times = {who: seconds(partial(first_parse, kind), [text], 5) for who, kind in kinds.items()}
    row(f"{name}, build and first parse, ms", times, 20, lambda time: f"{time * 1e3:.2f}")


MEMORY_PROGRAM = """
import importlib, re, sys
def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
parser = importlib.import_module(sys.argv[1]).Lark(sys.argv[2])
text = sys.stdin.read()
before = kilobytes("VmRSS")
parser.parse(text)
print(kilobytes("VmHWM") - before)
"""


def memory(corpora: Path) -> None:
    """How far one parse raises the peak of a process of its own."""
    text = f"[[], {','.join(json_text(corpora, 600_000))}]"
    # This makes an empty list ambiguous, and the text starts with one. So a forest is needed.
    ambiguous = JSON_GRAMMAR + '%extend value: "[" "]" -> empty'
    for title, grammar in [("json", JSON_GRAMMAR), ("json, made ambiguous", ambiguous)]:
        peaks = {}
        for who, module in [("Lexloom", "lexloom.lark"), ("Lark", "lark")]:
            line = [sys.executable, "-c", MEMORY_PROGRAM, module, grammar]
            done = subprocess.run(line, input=text, capture_output=True, text=True, check=True)
            peaks[who] = int(done.stdout) / 1e3
        row(f"{title}, 600 KB, peak memory, MB", peaks, 20, lambda size: f"{size:.1f}")


def main(corpora: Path, only: list[str]) -> None:
    # Trees are compared by recursion.
    sys.setrecursionlimit(100_000)
    for name in only or ["json", "python", *earley_packages.PACKAGES]:
        case = load(name, corpora)
        # The collector should not look through the benchmark's own objects.
        gc.collect()
        gc.freeze()
        parsing(name, case)
        building(name, case)
    if not only:
        for name in ["cel", "bicep", "lark", "vyper"]:
            beside_lalr(name)
        memory(corpora)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
