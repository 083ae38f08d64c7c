"""Pictures, as Graphviz reads them."""

import json
import subprocess
from html.parser import HTMLParser

import pytest
from lexloom import Lexer, Lexicon, Machine, Parser, Rule

MARKUP = '"]; x -> y <b>&amp; \\N\\l\x00'


@pytest.fixture
def drawn(program):
    """The graph's title, and the text that Graphviz draws for each node and edge."""

    def text(item):
        return "\n".join(step["text"] for step in item.get("_ldraw_", []) if step["op"] == "T")

    def draw(source):
        done = subprocess.run(
            [program("dot"), "-Tjson"], input=source.encode(), capture_output=True, check=True
        )
        assert done.stderr == b""
        graph = json.loads(done.stdout)
        nodes = [(text(node), node.get("peripheries") == "2") for node in graph["objects"]]
        edges = {
            (nodes[e["tail"]][0], text(e), nodes[e["head"]][0], e.get("style"))
            for e in graph.get("edges", [])
        }
        return text(graph), nodes, edges

    return draw


def test_a_lexer(drawn):
    rules = [("word", "[a-zа-я]+"), ("text", '"[^"]*"'), Rule("space", " ", push="main")]
    title, nodes, edges = drawn(Lexer(rules, skip=["space"], keywords={"if": 7}).to_dot())
    assert {name for name, is_doubled in nodes if is_doubled} == {
        "word",
        "text",
        "space (skip)\npush main",
        "keyword\n7",
    }
    assert edges == {
        ("main", "a–z а–я", "word", "dotted"),
        ("word", "a–z а–я", "word", "dotted"),
        ("main", '"', "", "dotted"),
        ("", 'not "', "", "dotted"),
        ("", '"', "text", "dotted"),
        ("main", "␣", "space (skip)\npush main", "dotted"),
        ("main", "i", "", "solid"),
        ("", "f", "keyword\n7", "solid"),
    }
    assert title == ""


def test_lookaround_and_backtracking_are_shown(drawn):
    nodes = drawn(Lexer([("slash", r"/(?!\*)"), ("twice", r"(a)\1")]).to_dot())[1]
    assert {"slash\nbefore not *", "not drawn, since they backtrack:\ntwice"} < {
        name for name, _ in nodes
    }


def test_a_machine_and_a_trie(drawn):
    machine = Machine(
        [[(0, 0), (1, 1)], [(0, 3), (1, 0)]],
        [int(chr(b).islower()) for b in range(128)] + [1] * 128,
        0,
    )
    assert ("1", "\\0–` {–\\u{7f} or end\nemit", "0", None) in drawn(machine.to_dot())[2]
    edges = drawn(Lexicon({"東": 1, "東京": 2}).to_dot())[2]
    assert edges == {("", "東", "1", "solid"), ("1", "京", "2", "solid")}
    assert ("", "\\xff", "5", "solid") in drawn(Lexicon({b"\xff": 5}).to_dot())[2]


def test_large_graphs_are_cut_visibly(drawn):
    ring = [[((state + 1) % 99, 0)] for state in range(99)]
    for large in (
        Lexer([("x", "(a|b)*a(a|b){30}")]),
        Lexicon(map(str, range(9999))),
        Machine(ring, {}),
    ):
        title, nodes, _ = drawn(large.to_dot(max_nodes=30))
        assert title == "cut at 30 nodes"
        assert len([name for name, _ in nodes if name != "…"]) == 30 < len(nodes)


def test_keywords_and_modes_share_the_room(drawn):
    keywords = {f"k{number:03}": 9 for number in range(120)}
    assert drawn(Lexer([("x", "x")], keywords=keywords).to_dot())[0] == ""
    modes = Lexer([Rule(f"r{n}", "x", mode=f"m{n}" if n else "main") for n in range(300)])
    assert drawn(modes.to_dot(10))[0] == "cut at 10 nodes"
    edges = drawn(Lexer([("a", r"\bab")], keywords={"k": 1}).to_dot())[2]
    assert ("at any start", "k", "keyword\n1", "solid") in edges


def test_labels_stay_text(drawn):
    nodes = drawn(Lexer([(MARKUP, "a")]).to_dot())[1]
    assert [name for name, _ in nodes] == ["main", MARKUP.replace("\0", "\\0")]


DANGLING = 'start: "if" start | "if" start "else" start | "go"'


def test_states_with_their_conflicts(drawn):
    source = Parser(DANGLING).to_dot()
    _, nodes, edges = drawn(source)
    labels = {label.split("\n", 1)[1]: is_doubled for label, is_doubled in nodes}
    conflict = (
        'Shift/Reduce conflict before "else"\nstart: "if" start •\n'
        '    before "else" (in conflict), the end of the input\nstart: "if" start • "else" start'
    )
    assert len(nodes) == 7
    assert labels["accept"]
    assert not labels[conflict]
    assert source.count("color=red") == 1
    assert {(on, style) for _, on, _, style in edges} == {
        *((f'"{word}"', None) for word in ("if", "else", "go")),
        ("start", "dashed"),
    }


def test_a_cut_picture_keeps_the_conflicts(drawn, command, tmp_path):
    words = " | ".join(f'"w{number}"' for number in range(50))
    (tmp_path / "g.lark").write_text(f'start: {words} | "(" "(" (a | b)\na: "x"\nb: "x"')
    title, nodes, _ = drawn(command("emit", "dot", tmp_path / "g.lark", "--max-nodes", 5))
    assert title == "cut at 5 nodes"
    assert sum("Reduce/Reduce collision" in label for label, _ in nodes) == 1


def test_the_command_takes_the_options_of_grammars(command, tmp_path):
    (path := tmp_path / "grammar").write_text("%%\nsum: sum '+' sum | 'x';")
    assert "Shift/Reduce" in command("emit", "dot", path, "--language", "yacc")
    assert "for another" in command("emit", "dot", "g.y", "--policy", "first", status=1)


def test_a_tree(drawn, command, tmp_path):
    grammar = 'start: pair+\npair: /[^=;]+/ ["=" /[0-9]/] ";"'
    parser, text = Parser(grammar), f"a=1;{MARKUP.replace(';', '')};"
    edges = drawn(parser.parse(text).to_dot())[2]
    assert {(parent, child.split("\n")[-1]) for parent, _, child, _ in edges} == {
        ("start", "pair"),
        *(("pair", child) for child in ("a", "1", "–", text[4:-1].replace("\0", "\\0"))),
    }
    title, nodes, _ = drawn(parser.parse("a;" * 99).to_dot(max_nodes=9))
    assert (title, len(nodes)) == ("cut at 9 nodes", 9 + 9)
    (tmp_path / "g.lark").write_text(grammar)
    printed = command("parse", tmp_path / "g.lark", "--format", "dot", stdin=text.encode())
    assert printed == parser.parse(text).to_dot()


class Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.text, self.depth = [], "", 0

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes).get("title")))
        self.depth += 1

    def handle_endtag(self, tag):
        self.depth -= 1

    def handle_data(self, data):
        self.text += data


def test_a_tree_in_a_notebook():
    parser, reader = Parser('start: WORD | "(" start ")"\nWORD: /[^()]+/'), Reader()
    reader.feed(parser.parse("(<script>&lt;)")._repr_html_())
    assert [tag for tag, _ in reader.tags] == ["div", *["details", "summary"] * 2, "div", "code"]
    assert (reader.text, reader.depth) == ("startstartWORD <script>&lt;", 0)
    reader.feed(parser.parse("(" * 5000 + "x" + ")" * 5000)._repr_html_())
    assert reader.text.endswith("and 4902 more nodes")
    assert reader.depth == 0


def test_tokens_in_a_notebook():
    lexer, reader = Lexer([('"><i>', r"\S+"), ("space", " ")], skip=["space"]), Reader()
    reader.feed(lexer.scan("<script>alert(1)</script> &lt;")._repr_html_())
    assert reader.tags == [("pre", None), ("span", '"><i>'), ("span", '"><i>')]
    assert reader.text == "<script>alert(1)</script> &lt;"
    assert "and 1000 more tokens" in lexer.scan("a " * 3000)._repr_html_()


def test_the_command(command, tmp_path):
    assert command("emit", "dot", "json", "--max-nodes", 9) == Lexer.preset("json").to_dot(9)
    (words := Lexicon(["cat", "cow"])).save(tmp_path / "saved")
    assert command("emit", "dot", tmp_path / "saved") == words.to_dot()
    assert command("emit", "dot", "--dict", "-", stdin=b"cat\r\ncow\r\n") == words.to_dot()
