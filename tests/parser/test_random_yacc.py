"""Random grammars, full of conflicts, against Bison and yecc, and direct code against tables."""

import itertools
import json
import os
import random
import string
from concurrent.futures import ThreadPoolExecutor

import lexloom
import pytest
from lexloom import _native
from yacc_oracles import (
    C_EPILOGUE,
    C_PROLOGUE,
    bisons_counts,
    direct_outcomes,
    run,
    tables_outcome,
    yeccs_counts,
)

SCALE = int(os.environ.get("LEXLOOM_TEST_SCALE", "1"))
TOKENS, RULES = "ABCD", "stu"


def productions(rng, extras=()):
    symbols = [*TOKENS, *TOKENS, *RULES, *RULES, *extras]
    found = [(rule, [rng.choice(TOKENS)]) for rule in RULES if rng.random() < 0.9]
    for rule in RULES:
        found += [
            (rule, rng.choices(symbols, k=rng.choice([0, 1, 2, 2, 3, 3, 4])))
            for _ in range(rng.randint(1, 3))
        ]
    rng.shuffle(found)
    return found


def inputs(rng, rules, stranger=""):
    """Derivations, some of them cut short or changed, and all the shortest inputs."""

    def derive(symbol, depth):
        if symbol not in RULES or depth > 4:
            return symbol if symbol in TOKENS else rng.choice(TOKENS)
        parts = rng.choice([parts for rule, parts in rules if rule == symbol])
        return "".join(derive(part, depth + 1) for part in parts)

    def changed(text):
        return "".join(
            rng.choice([*TOKENS, "", stranger]) if rng.random() < 0.15 else c for c in text
        )

    texts = [derive("s", 0)[:40] for _ in range(20)]
    short = ("".join(text) for size in range(3) for text in itertools.product(TOKENS, repeat=size))
    return sorted({*texts, *map(changed, texts), *short})


def yacc_case(seed):
    rng = random.Random(seed)
    lines = ["%start s", *(f"%token {name} {300 + at}" for at, name in enumerate(TOKENS))]
    for name in rng.sample(TOKENS, rng.randint(0, 4)):
        lines.append(f"%{rng.choice(['left', 'right', 'nonassoc', 'precedence'])} {name}")
    lines += rng.choices(
        [
            "",
            "%no-default-prec",
            "%define lr.default-reduction consistent",
            "%define lr.default-reduction accepting",
        ],
        [12, 1, 1, 1],
    )
    rules = productions(rng, ["{}", *["error"] * rng.choice([0, 2])])
    lines.append("%%")
    for rule, parts in rules:
        kept = [(at + 1, part) for at, part in enumerate(parts) if part != "{}"]
        form = "".join(" error" if part == "error" else " %s" for _, part in kept)
        values = "".join(f", ${at}" for at, part in kept if part != "error")
        mark = f"%prec {rng.choice(TOKENS)}" if rng.random() < 0.15 else ""
        right = " ".join(parts).replace("{}", "{ if (!--fuel) YYABORT; }")
        lines.append(f'{rule}: {right} {mark} {{ NODE($$, "({rule}{form})"{values}); }}')
    return C_PROLOGUE + "\n".join(lines) + C_EPILOGUE, inputs(rng, rules, "Z")


def yecc_case(seed):
    rng = random.Random(seed)
    lines = [f"Nonterminals {' '.join(RULES)}.", f"Terminals {' '.join(TOKENS)}.", "Rootsymbol s."]
    for name in rng.sample(TOKENS + RULES, rng.randint(0, 7)):
        lines.append(
            f"{rng.choice(['Left', 'Right', 'Nonassoc', 'Unary'])} {rng.randint(0, 5)} {name}."
        )
    rules = productions(rng) + [(rule, [rng.choice(TOKENS)] * 2) for rule in RULES]
    for rule, parts in rules:
        values = ""
        for at, part in enumerate(parts):
            values += f', " {part}"' if part in TOKENS else f", \" \", '${at + 1}'"
        right = " ".join(parts) or "'$empty'"
        lines.append(f'{rule} -> {right} : ["({rule}"{values}, ")"].')
    return "\n".join(lines) + "\n", inputs(rng, rules)


def parser_of(text, language):
    try:
        return lexloom.Parser(text, language=language)
    except lexloom.RuleError:
        return None


def counts(path, capfd):
    _native.run_command(["lexloom", "check", "--json", str(path)])
    return json.loads(capfd.readouterr().out or "null")


def test_counts_trees_and_recovery_are_bisons(program, tmp_path, capfd):
    bison, gcc = program("bison"), program("gcc")

    def bisons(seed):
        (text, texts), path = yacc_case(seed), tmp_path / f"g{seed}.y"
        path.write_text(text)
        if not (expected := bisons_counts(bison, path, tmp_path)):
            return path, None, {}
        run(gcc, "-w", path.with_suffix(".c"), "-o", path.with_suffix(""))
        lines = run(path.with_suffix(""), input="\n".join(texts) + "\n").splitlines()
        return path, expected, dict(zip(texts, lines, strict=True))

    seen = set()
    for path, expected, outcomes in ThreadPoolExecutor(2).map(bisons, range(100 * SCALE)):
        assert counts(path, capfd) == expected, path
        parser = parser_of(path.read_text(), "yacc")
        for text, outcome in outcomes.items():
            tree, *places = outcome.split("|")
            places = {"endless": [], "failed": places[:1]}.get(tree, places)
            ours, errors = tables_outcome(parser, [*text])
            assert (ours, [str(error[0]) for error in errors]) == (tree, places), (path, text)
            seen.add((tree == "failed", len(places)))
    assert seen >= {(False, 0), (False, 1), (False, 2), (True, 1)}


def test_conflicts_and_trees_are_yeccs(program, tmp_path, capfd):
    cases = {tmp_path / f"g{seed}.yrl": yecc_case(seed) for seed in range(200 * SCALE)}
    for path, (text, _) in cases.items():
        path.write_text(text)
    expected, found = [], {}
    for path, (*conflicts, is_made) in zip(
        cases, yeccs_counts(program("erl"), cases, tmp_path), strict=True
    ):
        parser, ours = parser_of(cases[path][0], "yecc"), counts(path, capfd)
        assert (parser is not None) == is_made, path
        # Rival precedences of one shift are an error with no count.
        assert not ours or [ours["shift_reduce"], ours["reduce_reduce"]] == conflicts, path
        for text in cases[path][1] if parser else ():
            tree, errors = tables_outcome(parser, [*text])
            if tree != "endless":
                expected.append(f"{errors[0][0]}" if errors else tree)
                found.setdefault(path.stem, []).append(text)
    (tmp_path / "inputs").write_text(
        "".join(f"{{{name}, {json.dumps(texts)}}}.\n" for name, texts in found.items())
    )
    script = """
    {ok, Cases} = file:consult("inputs"),
    [begin
        Compiled = compile:file(Name, []),
        [case Compiled =/= error andalso Name:parse(
            [{list_to_atom([C]), At} || {At, C} <- lists:enumerate(0, Text)]
            ++ [{'$end', length(Text)}]
        ) of
            false -> io:format("broken~n");
            {ok, Tree} -> io:format("~s~n", [Tree]);
            {error, {At, _, _}} -> io:format("~w~n", [At])
        end || Text <- Texts]
    end || {Name, Texts} <- Cases], halt()."""
    assert len(found) > 20
    # For a few grammars, yecc writes code that does not compile.
    lines = run("erl", "-noshell", "-eval", script, cwd=tmp_path).splitlines()
    assert lines.count("broken") < len(lines) / 20
    assert [
        pair for pair in zip(lines, expected, strict=True) if pair[0] not in ("broken", pair[1])
    ] == []


def lark_case(seed):
    rng = random.Random(seed)
    rules = productions(rng)
    lines = [
        f"{name}: " + " | ".join(" ".join(parts) for rule, parts in rules if rule == name)
        for name in RULES
    ]
    return "\n".join(["start: s", *lines, f"%declare {' '.join(TOKENS)}"]), inputs(rng, rules)


@pytest.mark.parametrize(
    ("language", "case"), [("yacc", yacc_case), ("yecc", yecc_case), ("lark", lark_case)]
)
def test_direct_code_does_as_the_tables(language, case, tmp_path):
    cases = ((parser_of(text, language), texts) for text, texts in map(case, itertools.count()))
    cases = [
        *itertools.islice(
            (case for case in cases if case[0]), (30 if language == "yacc" else 8) * SCALE
        )
    ]
    expected = [tables_outcome(parser, [*text]) for parser, texts in cases for text in texts]
    assert [*direct_outcomes(tmp_path, cases)] == expected


def test_shared_shifts_and_paged_tables(tmp_path):
    """Many states take the same keywords, and a long rule makes the tables large."""
    rng, words = random.Random(0), string.ascii_letters
    keywords = " | ".join(f"'{word}'" for word in words[4:])
    padding = " ".join(f"P{at}" for at in range(1100))
    grammar = f"""%token {padding}
    %%
    all: %empty | all item 'a' | all error 'a' | {padding};
    item: 'b' word | 'c' word word | 'd' other | 'd' 'e' 'b';
    word: {keywords};
    other: word | 'f' 'c';"""
    parser = lexloom.Parser(grammar, language="yacc")
    items = [
        rng.choice("bbcd") + "".join(rng.choices(words[:9] + words, k=rng.choice([1, 1, 2])))
        for _ in range(900)
    ]
    texts = ["a".join(items[at : at + 3]) + "a" for at in range(0, len(items), 3)]
    small = lexloom.Parser(grammar.replace(f"| {padding}", ""), language="yacc")
    expected = [tables_outcome(small, [*text]) for text in texts]
    large = [tables_outcome(parser, [*text]) for text in texts]
    assert [item[0] for item in large] == [item[0] for item in expected]
    assert "fn group_0" in parser.to_rust()
    assert "// group_0" in small.to_rust()
    quoted = [(tree.replace("'", ""), errors) for tree, errors in expected + large]
    assert [*direct_outcomes(tmp_path, [(small, texts), (parser, texts)])] == quoted
