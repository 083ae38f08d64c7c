"""The simulated core gives the software's tokens."""

import io
import json
import random
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest
from lexloom import Lexer, LexError, Rule, RuleError
from simulator import BAD_STACK, NO_MATCH, NOT_UTF8, OVERRUN, TOKEN, simulate

ARABIC = "كَتَبَ الطالبُ الدرسَ، ثم قرأ ١٢٣ صفحة؛ هل فهمها؟ نعم: «فهمها كلّها».\n"


@pytest.fixture(autouse=True)
def _simulator(program):
    program("iverilog")


def large_core(lexer):
    """Its core, with room for any image of these tests."""
    core = lexer.to_verilog().core
    for name, bits in {"NODE": 10, "CLASS": 7, "STATE": 9, "ACTION": 6}.items():
        core = re.sub(rf"parameter {name}_BITS = \d+", f"parameter {name}_BITS = {bits}", core)
    return core


def software(lexer, text):
    """The tokens, and whether an error follows them."""
    tokens = []
    try:
        for token in lexer.stream(io.BytesIO(text)):
            tokens.append((TOKEN, token.kind, token.start, token.end - token.start))
    except LexError:
        return tokens, True
    return tokens, False


def check(folder, jobs, faults=(NO_MATCH, BAD_STACK), **parameters):
    """Simulates each lexer on its texts, and compares the outputs with the software's tokens."""
    images = [(lexer.to_verilog().image, texts) for lexer, texts in jobs]
    outputs, _, too_large = simulate(folder, large_core(jobs[0][0]), images, STALLS=1, **parameters)
    assert not too_large
    pairs = [(lexer, text) for lexer, texts in jobs for text in texts]
    for (lexer, text), found in zip(pairs, outputs, strict=True):
        tokens, fails = software(lexer, text)
        if found and found[-1][0] == OVERRUN and OVERRUN in faults:
            assert found[:-1] == tokens[: len(found) - 1], text
        else:
            assert found[: len(found) - fails] == tokens, text
            assert not fails or found[-1][0] in faults, text
    return outputs


def test_the_presets_with_stalls_and_reloads(tmp_path):
    headers = sorted(Path(sysconfig.get_path("include")).glob("*object.h"))
    c = headers[0].read_bytes() + b"a..b 1e+ 'x' L\"\\\n\" /* open"
    data = json.dumps({"a": [1, -2.5e3, None, True, "é" * 200, {"ب": ARABIC}]}, ensure_ascii=False)
    words = [(ARABIC * 20).encode(), "don't 3.14, 1,x 東京 👩‍👧 🇫🇷 किताब a'".encode(), b""]
    keywords = {"الدرسَ": 70, "هل فهمها": 71, "don": 72, "a'": 2**31 - 2}
    jobs = [
        (Lexer.preset("json"), [data.encode() * 5, b"[1.]", b"tru", b"{}"]),
        (Lexer.preset("c"), [c]),
        (Lexer.preset("words"), words),
        (Lexer.preset("words", keywords=keywords), words),
        (Lexer.preset("xml"), [b'<a b="c">x &amp; y<!-- z --></a>']),
    ]
    outputs = check(tmp_path, jobs)
    assert len(outputs[4]) > 100
    assert {70, 71} <= {row[1] for row in outputs[8]}


def random_text(draw):
    return "".join(draw.choices("aaabbcé ", k=draw.randint(0, 15))).encode()


def random_lexer(draw):
    patterns = (
        r"a ab abc a+ [ab]+c b*é é\b (?<=a)b+ ^c c$ \x20+ a(?!b) (ab)+ a.*?c [^a] c{3}".split()
    )
    modes = ["main", "other"]

    def rule(number):
        change = draw.choice(
            [{}] * 5 + [{"pop": True}, *({way: draw.choice(modes)} for way in ("push", "goto"))]
        )
        return Rule(f"r{number}", draw.choice(patterns), mode=modes[number % 2 :], **change)

    rules = [rule(number) for number in range(draw.randint(2, 7))]
    keys = ["".join(draw.choices("abé ", k=draw.randint(1, 4))) for _ in range(draw.choice([0, 3]))]
    return Lexer(
        rules,
        policy=draw.choice(["longest", "first"]),
        skip=[rule.name for rule in rules if draw.random() < 0.2],
        on_error=draw.choice(["raise", "token", "token", "skip"]),
        keywords={key: 100 + number for number, key in enumerate(keys)},
        whole_words=draw.random() < 0.5,
    )


@pytest.mark.parametrize("window_bits", [2, 6])
def test_random_rules(tmp_path, window_bits):
    draw = random.Random(window_bits)
    lexers = [random_lexer(draw) for _ in range(24)]
    jobs = [(lexer, [random_text(draw) for _ in range(40)]) for lexer in lexers]
    faults = (NO_MATCH, BAD_STACK) + (OVERRUN,) * (window_bits == 2)
    outputs = check(tmp_path, jobs, faults, WINDOW_BITS=window_bits)
    assert {TOKEN, NO_MATCH, *faults[2:]} <= {row[0] for rows in outputs for row in rows}


def test_faults_are_flagged_and_the_next_text_is_right(tmp_path):
    rules = [
        ("a", "a"),
        ("long", "ab*c"),
        ("b", "b+"),
        ("é", "é"),
        Rule("open", r"\(", push="main"),
    ]
    core, image = Lexer(rules).to_verilog()
    broken = [
        b"\xff",
        b"\xc3",
        b"\xc3a",
        b"\x80",
        b"\xc0\x80",
        b"\xed\xa0\x80",
        b"\xf4\x90\x80\x80",
    ]
    texts = [b"a" + b"b" * 62, b"a" + b"b" * 63, b"a" + b"b" * 500 + b"c", b"(" * 17]
    texts += [b"ba" + bad for bad in broken]
    outputs, _, _ = simulate(tmp_path, core, [(image, [*texts, "é".encode()])])
    assert outputs[:3] == [
        [(TOKEN, 0, 0, 1), (TOKEN, 2, 1, 62)],
        [(OVERRUN, 0, 0, 0)],
        [(TOKEN, 1, 0, 502)],
    ]
    assert outputs[3][15:] == [(TOKEN, 4, 15, 1), (BAD_STACK, 0, 16, 0)]
    assert outputs[4:] == [[(TOKEN, 2, 0, 1), (NOT_UTF8, 0, 1, 0)]] * len(broken) + [
        [(TOKEN, 3, 0, 2)]
    ]


def test_a_byte_a_clock_and_an_image_that_does_not_fit(tmp_path):
    core, image = Lexer.preset("json").to_verilog()
    text = '[1,"é",{}]'.encode() * 100
    [tokens], clocks, too_large = simulate(tmp_path, core, [(image, [text])])
    assert (len(tokens), too_large) == (800, 0)
    assert len(text) < clocks < len(text) + 12
    outputs, _, too_large = simulate(
        tmp_path, core, [(Lexer.preset("c").to_verilog().image, [text])]
    )
    assert (outputs, too_large) == ([], 1)


def test_a_parameter_out_of_range_stops_the_build(tmp_path, capfd):
    core = Lexer.preset("json").to_verilog().core.replace("CLASS_BITS = 5", "CLASS_BITS = 7")
    with pytest.raises(subprocess.CalledProcessError):
        simulate(tmp_path, core, [])
    assert "a_parameter_is_out_of_range" in capfd.readouterr().err


def test_rules_that_the_core_cannot_run_are_named():
    with pytest.raises(RuleError, match='rule "twice": it needs backtracking'):
        Lexer([("x", "x"), ("twice", r"(.)\1")]).to_verilog()
    with pytest.raises(RuleError, match='rule "last"'):
        Lexer.from_alternation("(x)|(?P<last>y$)").to_verilog()
    with pytest.raises(RuleError, match="more than the core's"):
        Lexer([("wide", "(a|b)*a(a|b){30}")]).to_verilog()


def test_the_command_writes_a_core_that_synthesizes(command, program, tmp_path):
    (tmp_path / "my.lex").write_text("word /[a-z]+/\nspace / +/ skip\n")
    command("emit", "verilog", "my.lex", "-o", "my.v", cwd=tmp_path)
    written = tuple((tmp_path / name).read_text() for name in ("my.v", "my.hex"))
    assert written == Lexer.from_file(tmp_path / "my.lex").to_verilog()
    script = "read_verilog my.v; synth -top lexloom_core -run :fine; check -assert"
    subprocess.run([program("yosys"), "-q", "-p", script], cwd=tmp_path, check=True)
    core = Lexer([("a\nendmodule @KINDS", "a")]).to_verilog().core
    assert core.count("\nendmodule") == 1
