"""The tables for yacc and yecc grammars and for direct code: direct.py [CASE…]."""

import random
import shutil
import subprocess
import sys
from array import array
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from xml.etree import ElementTree

import lexloom
import timing
import yacc_sources
from timing import COMMAND

HERE = Path(__file__).resolve().parent
BENCH = HERE / "target/release/lexloom-bench"
TOKENS = 1_000_000

Production = tuple[str, list[str]]

C_PARTS = """%define api.token.raw
%define api.value.type {unsigned long}
%{
static const unsigned short *next;
static unsigned long result;
static inline int yylex(void);
static void yyerror(const char *why) {}
%}
DECLARATIONS
%%
whole: all { result = $$ = $1; }
RULES
%%
static inline int yylex(void) { return yylval = *next++; }
unsigned long hash(const unsigned short *tokens) { next = tokens; return yyparse() ? 0 : result; }
"""


def measured(*line: object, cwd: Path) -> tuple[float, float]:
    """The seconds that a program takes, and its peak of memory in MB."""
    start = perf_counter()
    timed = ["/usr/bin/time", "-f%M", *map(str, line)]
    done = subprocess.run(timed, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def best(*line: object, cwd: Path) -> tuple[float, float]:
    return min(measured(*line, cwd=cwd) for _ in range(3))


def rewritten(source: Path, folder: Path) -> tuple[list[Production], dict[str, int]]:
    """Writes a list of the grammar's sentences, with actions that hash the parse. Gives the
    productions, and each terminal's number, which is the same to Bison and to us."""
    measured("bison", "--xml=report.xml", "-oreport.c", source, cwd=folder)
    report = ElementTree.parse(folder / "report.xml").getroot()
    terminals = {item.get("name", ""): item for item in report.iter("terminal")}
    built_in = [
        name for name, terminal in terminals.items() if int(terminal.get("symbol-number", "")) < 3
    ]
    declared = [name for name in [*terminals, "$separator"] if name not in built_in]
    numbers = {name: at for at, name in enumerate(declared, 3)}
    levels: dict[tuple[int, str], str] = {}
    for name, terminal in terminals.items():
        if level := terminal.get("prec"):
            key = int(level), terminal.get("assoc", "")
            levels[key] = levels.get(key, "") + f" T{numbers[name]}"
    declarations = [f"%token T{number}" for number in numbers.values()]
    declarations += [f"%{side}{names}" for (_, side), names in sorted(levels.items())]

    found = report.findall("grammar/rules/rule")
    rules = [
        (item.findtext("lhs", ""), [part.text or "" for part in item.iter("symbol")])
        for item in found
    ]
    listed: list[Production] = [("$all", []), ("$all", ["$all", rules[0][1][0], "$separator"])]
    marks = [None, None, *(item.get("percent_prec") for item in found[1:])]
    names = {name: f"T{number}" for name, number in numbers.items()} | {"$all": "all"}
    names |= {rule: f"r{at}" for at, (rule, _) in enumerate(rules)}
    lines = []
    for number, ((rule, parts), mark) in enumerate(zip(listed + rules[1:], marks, strict=True), 1):
        value = f"{number}ul"
        for at in range(len(parts)):
            value = f"({value} * 3 + ${at + 1})"
        right = " ".join(names.get(part, part) for part in parts)
        lines.append(
            f"{names[rule]}: {right}{f' %prec {names[mark]}' if mark else ''} {{ $$ = {value}; }}"
        )
    text = C_PARTS.replace("DECLARATIONS", "\n".join(declarations))
    (folder / "grammar.y").write_text(text.replace("RULES", "\n".join(lines)))
    return rules[1:], numbers


def derivations(source: Path, rules: list[Production]) -> Iterator[list[str]]:
    """Random sentences of the grammar. Deep down, only productions that end soonest are chosen."""
    rng, heights = random.Random(0), {rule: 999 for rule, _ in rules}

    def height(parts: list[str]) -> int:
        return (
            999
            if "error" in parts
            else 1 + max((heights.get(part, 0) for part in parts), default=0)
        )

    for rule, parts in rules * 50:
        heights[rule] = min(heights[rule], height(parts))
    choices = {
        head: [parts for rule, parts in rules if rule == head and height(parts) < 999]
        for head in heights
    }

    def derive(symbol: str, depth: int) -> list[str]:
        if symbol not in choices:
            return [symbol]
        allowed = [
            parts for parts in choices[symbol] if depth < 8 or height(parts) == heights[symbol]
        ]
        return [name for part in rng.choice(allowed) for name in derive(part, depth + 1)]

    parser, start = (
        lexloom.Parser.from_file(source),
        next(rule for rule, _ in rules if "@" not in rule),
    )
    while True:
        try:
            parser.parse_tokens(sentence := derive(start, 0))
        except lexloom.ParseError:
            continue
        yield sentence


def statements(source: Path, _: list[Production]) -> Iterator[list[str]]:
    parser = lexloom.Parser.from_file(source, lexer=yacc_sources.sql_lexer())
    for statement in yacc_sources.sql_statements():
        try:
            yield [node.name for node in parser.parse(statement).find_all() if node.is_token]
        except lexloom.LexError:
            continue


def back_ends(name: str, source: Path, folder: Path) -> list[str]:
    """A row for each of the tables: generate, compile and run."""
    rules, numbers = rewritten(source, folder)
    tokens = array("H")
    for sentence in (statements if name == "sql" else derivations)(source, rules):
        tokens.extend(numbers[name] for name in [*sentence, "$separator"])
        if len(tokens) > TOKENS:
            break
    (folder / "tokens").write_bytes(tokens.tobytes() + bytes(2))
    shutil.copy(HERE / "peers/hash.rs", folder)

    generating = [
        best(BENCH, "build", "grammar.y", cwd=folder),
        best(COMMAND, "emit", "rust", "grammar.y", "-ogrammar.rs", cwd=folder),
        best("bison", "-ogrammar.c", "grammar.y", cwd=folder),
    ]
    release = "--edition=2024", "-Copt-level=3", "--crate-type=cdylib"
    compiling = [
        measured("rustc", *release, "-olibdirect.so", "hash.rs", cwd=folder),
        measured(
            "gcc",
            "-O2",
            "-shared",
            "-fPIC",
            "-fvisibility=protected",
            "-olibbison.so",
            "grammar.c",
            cwd=folder,
        ),
    ]
    direct, bison, tables = map(float, subprocess.check_output([BENCH, "direct", folder]).split())
    verdict = " **missed**" * (bison < 2 * direct)
    cells = [
        [f"{seconds * 1e3:.1f}" for seconds, _ in generating],
        ["none", *(f"{seconds:.1f} s, {memory:.0f} MB" for seconds, memory in compiling)],
        [f"{tables:.1f}", f"{direct:.1f}", f"{bison:.1f}", f"{bison / direct:.2f}x{verdict}"],
    ]
    return [f"| {name} | {len(rules):,} | {' | '.join(row)} |" for row in cells]


def readers(folder: Path) -> None:
    print("| work | Lexloom | peers | ratio | target |\n|---|---|---|---|---|")
    sql, erlang = yacc_sources.sql_grammar(), next(yacc_sources.erlang().rglob("erl_parse.yrl"))
    ours, bison = best(BENCH, "build", sql, cwd=folder), best("bison", "-osql.c", sql, cwd=folder)
    times = {"": ours[0] * 1e3, "Bison": bison[0] * 1e3}
    timing.row("PostgreSQL's grammar, file to parser, ms", times, 10, "{:.0f}".format)
    timing.row("the same, peak memory, MB", {"": ours[1], "Bison": bison[1]}, 1, "{:.1f}".format)
    work = f'yecc:file("{erlang}", [{{parserfile, "erl_parse"}}])'
    program = f"""Time = fun(_) -> {{Micros, {{ok, _}}}} = timer:tc(fun() -> {work} end),
        Micros end,
        io:format("~w", [lists:min(lists:map(Time, [1, 2, 3]))]), halt()."""
    yecc = int(subprocess.check_output(["erl", "-noshell", "-eval", program], cwd=folder))
    times = {"": best(BENCH, "build", erlang, cwd=folder)[0] * 1e3, "yecc": yecc / 1e3}
    timing.row("`erl_parse.yrl`, file to parser, ms", times, 10, "{:.1f}".format)


def from_python() -> None:
    import pglast.parser

    parser = lexloom.Parser.from_file(yacc_sources.sql_grammar(), lexer=yacc_sources.sql_lexer())
    rivals = {"": parser.parse, "pglast to JSON": pglast.parser.parse_sql_json}

    def is_valid(text: str) -> bool:
        try:
            return all(parse(text) for parse in rivals.values()) and text.endswith(";")
        except (lexloom.LexError, pglast.parser.ParseError):
            return False

    small = [*filter(is_valid, yacc_sources.sql_statements())]
    for size, texts in ("each statement", small), ("all as one text", ["\n".join(small)]):
        work = {
            name: partial(lambda parse, texts: all(map(parse, texts)), parse, texts)
            for name, parse in rivals.items()
        }
        timing.row(
            f"SQL from Python, {size}, MB/s",
            timing.race({**work}, 3),
            None,
            timing.rate(sum(map(len, texts))),
        )


def main(only: list[str]) -> None:
    postgresql, work = yacc_sources.postgresql() / "src", HERE / "target/direct"
    sources = {
        "calculator": HERE.parent / "examples/calculator/src/calc.y",
        "jsonpath": postgresql / "backend/utils/adt/jsonpath_gram.y",
        "plpgsql": postgresql / "pl/plpgsql/src/pl_gram.y",
        "sql": yacc_sources.sql_grammar(),
    }
    for name in sources:
        (work / name).mkdir(parents=True, exist_ok=True)
    if not only or "readers" in only:
        readers(work)
        from_python()
    rows = [
        back_ends(name, source, work / name)
        for name, source in sources.items()
        if name in (only or sources)
    ]
    for at, title in enumerate(["generate, ms", "compile", "run, ns a token"] if rows else []):
        columns = [
            title,
            "rules",
            "tables",
            "direct code",
            "Bison",
            *["direct against Bison"] * (at == 2),
        ]
        print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        print(*(row[at] for row in rows), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
