"""The parser's rows that go through Python: parser.py CORPORA [CASE…]."""

import gc
import json
import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lark
import lark_cython
import lexloom
import lexloom.lark
import published
import timing
from published import Published
from timing import COMMAND, rate, row

Rivals = dict[str, Callable[[str], object]]


class JsonValues:
    @lark.v_args(inline=True)
    def string(self, token: lark.Token) -> str:
        return token[1:-1]

    @lark.v_args(inline=True)
    def pair(self, key: lark.Token, value: Any) -> tuple[str, Any]:
        return key[1:-1], value

    number = lark.v_args(inline=True)(float)
    array = list
    object = dict

    def true(self, _: Any) -> bool:
        return True

    def false(self, _: Any) -> bool:
        return False

    def null(self, _: Any) -> None:
        return None


def transformer_for(name: str, parser: lark.Lark, base: type) -> Any:
    """Makes Python's values of JSON, and for any other grammar a tuple of each node."""
    if name == "json":
        return type("Values", (JsonValues, base), {})()
    names = {rule.alias or rule.origin.name for rule in parser.rules}
    methods = {name: lambda _, children, name=name: (name, children) for name in names}
    public = {name: method for name, method in methods.items() if name[0] != "_"}
    return type("Tuples", (base,), public)()


def race(rivals: Rivals, texts: list[str], rounds: int = 3) -> dict[str, float]:
    """The least seconds for all texts. The rivals take turns."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, parse in rivals.items():
            best[name] = min(best[name], timing.seconds(parse, texts, 1))
    return best


def parse_and_transform(parser: lark.Lark, transformer: Any, text: str) -> object:
    return transformer.transform(parser.parse(text))


def native(case: Published) -> lexloom.Parser | None:
    """The native parser, unless the project's own Python code must see the tokens."""
    postlex = case.options.get("postlex")
    if postlex and not isinstance(postlex, lark.indenter.PythonIndenter):
        return None
    indentation = postlex and lexloom.Indentation(tab_width=postlex.tab_len)
    options = {name: case.options[name] for name in ("start", "regex") if name in case.options}
    return lexloom.Parser.from_file(case.grammar, indentation=indentation, **options)


def parsing(name: str, case: Published, sizes: dict[str, list[str]]) -> None:
    theirs, ours = case.open(lark.Lark), case.open(lexloom.lark.Lark)
    transformer = transformer_for(name, theirs, lark.Transformer)
    our_transformer = transformer_for(name, theirs, lexloom.lark.Transformer)
    two_steps: Rivals = {
        "Lexloom": partial(parse_and_transform, ours, our_transformer),
        "Lark": partial(parse_and_transform, theirs, transformer),
    }
    has_python_postlex = "postlex" in case.options and native(case) is None
    tree_target = 12 if has_python_postlex or case.options.get("propagate_positions") else 20
    inline = [case.open(kind, transformer=transformer) for kind in (lexloom.lark.Lark, lark.Lark)]
    rivals: Rivals = {"Lexloom": ours.parse, "Lark": theirs.parse}
    # lark-cython's tokens are no strings, which the projects' own postlexers and callbacks need.
    if not {"postlex", "lexer_callbacks"} & case.options.keys():
        rivals["cython"] = case.open(lark.Lark, _plugins=lark_cython.plugins).parse
    if native_parser := native(case):
        rivals["native"] = native_parser.parse
    for size, texts in sizes.items():
        assert all(ours.parse(text) == theirs.parse(text) for text in texts)
        assert all(inline[0].parse(text) == inline[1].parse(text) for text in texts)
        times, show = race(rivals, texts), rate(sum(map(len, texts)))
        pair = {"Lexloom": times["Lexloom"], "Lark": times["Lark"]}
        row(f"{name}, {size}, to `lark.Tree`, MB/s", pair, tree_target, show)
        if "cython" in times:
            pair = {"Lexloom": times["Lexloom"], "lark-cython": times["cython"]}
            row(f"{name}, {size}, to `lark.Tree`, MB/s", pair, None, show)
        if native_parser:
            pair = {"Lexloom": times["native"], "Lark": times["Lark"]}
            row(f"{name}, {size}, to the native tree, MB/s", pair, 100, show)
        times = race({"Lexloom": inline[0].parse, "Lark": inline[1].parse}, texts)
        row(f"{name}, {size}, inline transformer, MB/s", times, 5, show)
        row(f"{name}, {size}, parse and then transform, MB/s", race(two_steps, texts, 2), 10, show)
    if native_parser:
        text = sizes["large"][0]
        tracemalloc.start()
        tree = theirs.parse(text)
        held, root = tracemalloc.get_traced_memory()[0], native_parser.parse(text)
        tracemalloc.stop()
        assert tree
        assert root
        sizes_of_trees = {"Lexloom": float(root.nbytes), "Lark": float(held)}
        row(f"{name}, tree's memory, MB", sizes_of_trees, 10, lambda size: f"{size / 1e6:.2f}")


def first_parse(case: Published, kind: type[lark.Lark], cache: str | bool, text: str) -> object:
    return case.open(kind, cache=cache).parse(text)


def building(name: str, case: Published, text: str) -> None:
    with TemporaryDirectory() as folder:
        rivals: Rivals = {
            "Lexloom": partial(first_parse, case, lexloom.lark.Lark, False),
            "Lark": partial(first_parse, case, lark.Lark, False),
            "warm cache": partial(first_parse, case, lark.Lark, f"{folder}/cache"),
        }
        times = race(rivals, [text], 5)
    for peer, target in [("Lark", 20), ("warm cache", 1)]:
        pair = {"Lexloom": times["Lexloom"], peer: times[peer]}
        row(f"{name}, build and first parse, ms", pair, target, lambda time: f"{time * 1e3:.2f}")


def command(grammar: Path, text: Path) -> None:
    for form in ("none", "json", "outline"):
        line = [str(COMMAND), "parse", str(grammar), str(text), "--format", form]
        run = partial(subprocess.run, line, stdout=subprocess.DEVNULL, check=True)
        speed = rate(text.stat().st_size)(timing.race({form: run}, 3)[form])
        print(f"| json, `lexloom parse --format {form}`, MB/s | {speed} | | | |")


def accepted(case: Published) -> list[str]:
    def is_valid(text: str) -> bool:
        try:
            return bool(parser.parse(text))
        except lark.LarkError:
            return False

    parser = case.open(lexloom.lark.Lark)
    return [*filter(is_valid, case.texts)]


def main(corpora: Path, only: list[str]) -> None:
    # Trees are compared by recursion.
    sys.setrecursionlimit(100_000)
    for name in only or ["json", "python", "hcl", "vyper", "cel", "gdscript", "bicep"]:
        if name == "json":
            interfaces = json.loads((corpora / "json.txt").read_bytes())["api"].values()
            facts = [interface["__compat"] for interface in interfaces]
            case = Published(Path(__file__).parent / "grammars/json.lark", {}, [])
            small = [json.dumps(fact, indent=1) for fact in facts]
            large = json.dumps(facts, indent=1)
            del interfaces, facts
        else:
            case = published.GRAMMARS[name]()
            texts = accepted(case)
            small = sorted(texts, key=len)[: len(texts) // 2]
            large = "[" + ",\n".join(texts) + "]" if name == "cel" else "".join(texts)
            # Only a file's first statement may be a docstring.
            large = max(texts, key=len) if not accepted(case._replace(texts=[large])) else large
        print(f"{name}: {sum(map(len, small)) // len(small)} and {len(large)}", file=sys.stderr)
        # The collector should not look through the benchmark's own objects.
        gc.freeze()
        parsing(name, case, {"small": small, "large": [large]})
        building(name, case, small[len(small) // 2] if name != "python" else "x = f(1)\n")
    if not only:
        command(Path(__file__).parent / "grammars/json.lark", corpora / "json.txt")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
