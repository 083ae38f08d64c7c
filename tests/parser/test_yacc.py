"""The readers of yacc and yecc, parsing with a lexer or from tokens, and direct code."""

import json
import pickle

import lexloom
import pytest
from lexloom import Lexer, ParseError, Parser, Rule, RuleError
from yacc_oracles import bisons_counts, run, run_rust, shown, yeccs_counts

AWKWARD_YACC = r"""%{
const char *closer = "%}"; /* %} */
%}
%code requires { struct S { int a; }; }
%define api.value.type {std::pair<int, int>}
%name-prefix="x_"
%param {int a} {int b}
%token <std::vector<p->q>> NUMBER 0x12C "number" LE _("<=")
%token END 0 "end of file"
%type <int> sum
%destructor { free($$); } <*> NUMBER
%nonassoc "<="
%left '+' '\''
%start all
%expect 0
%%
unused: NUMBER
all: list END;
list: %empty | list[rest] item.x-y ';' { puts("}"); putchar('}'); /* } */ // }
    } ; | list '\x21'
item.x-y[out] : sum | '{' <int>{ $$ = 1; }[mid] { if (a << 2) <% %> } sum '}' {}
sum: "number" | sum '+' sum | sum LE sum | sum '\047' sum %prec '+' | "ad hoc";
%%
int main() { " '
"""

AWKWARD_YECC = r"""Header "%% a. b" "c".
Nonterminals list 'an item' Upper.
Terminals '.' '\'' end 'a\x{62}' '1' '->' ':'.
Rootsymbol list. Endsymbol eof.
Expect 0.
list -> '$empty' : [$., $", $', $%, $\', $\\, "a. \" b", 'c. ', 1.5, $ ].% comment. '
list -> list 'an item' : #r.field, a:b('$1').
'an item' -> '.' '\'' end ab.
'an item' -> Upper '->' ':'.
Upper -> '1'.
Erlang code.
f() -> ok.
"""

STATEMENTS = """%token NAME NUMBER IF TYPE_NAME ARROW "=>"
%%
all: %empty | all statement ';' | all error ';';
statement: NAME '=' NUMBER | IF NAME "=>" statement | TYPE_NAME NAME | "goto" NAME;
"""


def lexer(**options):
    rules = [("NAME", r"[^\W\d]+"), ("NUMBER", r"\d+"), ("sign", "=>|[=;?]"), ("blank", r"\s+")]
    return Lexer([*rules, Rule("TYPE_NAME", "int", kind=7)], skip=["blank"], **options)


def statements(**options):
    return Parser(STATEMENTS, language="yacc", lexer=lexer(**options))


def leaves(tree):
    return [node.name for node in tree.find_all() if node.is_token]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_awkward_files_are_read(saved, tmp_path):
    (tmp_path / "a.y").write_text(saved(AWKWARD_YACC), newline="")
    for parser in Parser.from_file(tmp_path / "a.y"), Parser(saved(AWKWARD_YACC), language="yacc"):
        tree = parser.parse_tokens(["{", "number", "<=", "NUMBER", "'", "ad hoc", "}", ";"])
        product = r"""(sum (sum NUMBER) '\'' (sum "ad hoc"))"""
        item = f"(item.x-y '{{' (sum (sum NUMBER) LE {product}) '}}')"
        assert shown(tree) == f"(all (list (list) {item} ';'))"
    tree = Parser(saved(AWKWARD_YECC), language="yecc").parse_tokens(". ' end ab 1 -> :".split())
    assert shown(tree) == "(list (list (list) (an item . ' end ab)) (an item (Upper 1) -> :))"


def test_awkward_files_count_as_in_their_tools(program, command, tmp_path):
    (yacc := tmp_path / "a.y").write_text(AWKWARD_YACC.replace("\" '\n", "}\n"))
    assert json.loads(command("check", "--json", yacc)) == bisons_counts(
        program("bison"), yacc, tmp_path
    )
    assert "unused: unused" in command("check", yacc)
    (yecc := tmp_path / "a.yrl").write_text(AWKWARD_YECC)
    assert yeccs_counts(program("erl"), [yecc], tmp_path) == [(0, 0, True)]


def test_code_in_newer_languages_is_stepped_over():
    yacc = "%%\ns: 'a' { f(`}`); let x: &'static str = 1'000; } 'b' { g::<'a>() }"
    assert shown(Parser(yacc, language="yacc").parse_tokens(["a", "b"])) == "(s 'a' 'b')"
    yecc = 'Nonterminals s. Terminals a. Rootsymbol s.\ns -> a : """\n ". \n """, ~s{". }, ~S"\\".'
    assert shown(Parser(yecc, language="yecc").parse_tokens(["a"])) == "(s a)"


YECC_HEAD = "Nonterminals s t. Terminals a b. Rootsymbol s.\n"


@pytest.mark.parametrize(
    ("language", "grammar", "complaint", "line"),
    [
        ("yacc", "%glr-parser\n%%\ns: 'a'", r"%glr-parser \(GLR\) is not supported", 1),
        ("yacc", "%skeleton \"glr.cc\"\n%%\ns: 'a'", "GLR", 1),
        ("yacc", "\n%define lr.type ielr\n%%\ns: 'a'", "IELR", 2),
        ("yacc", "%define lr.type canonical-lr\n%%\ns: 'a'", "canonical-lr", 1),
        ("yacc", "%%\ns: %?{ x } 'a'", "GLR", 2),
        ("yacc", "%define parse.lac full\n%%\ns: error", "parse.lac", 1),
        ("yacc", "%novel\n%%\ns: 'a'", "%novel is not supported", 1),
        ("yacc", "%expect 0\n%%\ns: s s | 'a'", "has 1 shift/reduce and 0", 1),
        ("yacc", "%expect 0\n%%\ns: 'a' | 'a'", "and 1 reduce/reduce", 1),
        ("yacc", "%%\ns: 'a'\n | t", "t is not declared as a token", 3),
        ("yacc", "%token s\n%%\ns: 'a'", "s is a token", 3),
        ("yacc", "%left 'a'\n%right 'a'\n%%\ns: 'a'", "already has a precedence", 2),
        ("yacc", "%%\ns: 'a' { {\n}", "never closed", 2),
        ("yacc", "%%\ns: 'ab'", "not one character", 2),
        ("yacc", "%%\ns: 'a' %empty", "not empty", 2),
        ("yacc", "%%\ns: s 'a'", "no input of finite length", 2),
        ("yacc", "%%\n", "no rules", 2),
        ("yacc", "s: 'a'", "%% before the rules", 1),
        ("yecc", YECC_HEAD + "s -> c.", "c is not declared", 2),
        ("yecc", YECC_HEAD + "s -> t.", "t has no rules", 1),
        ("yecc", YECC_HEAD + "s -> a + b.", "expected a symbol", 2),
        ("yecc", YECC_HEAD + "s -> a", "never closed by a full stop", 2),
        ("yecc", YECC_HEAD + "s -> a. s -> t. t -> a.", "Reduce/Reduce", None),
        ("yecc", "Terminals a.", "Nonterminals", None),
    ],
)
def test_faults_are_named(language, grammar, complaint, line):
    with pytest.raises(RuleError, match=complaint) as caught:
        Parser(grammar, language=language)
    assert caught.value.line == line


@pytest.mark.parametrize(("language", "text"), [("yacc", AWKWARD_YACC), ("yecc", AWKWARD_YECC)])
def test_a_damaged_grammar_is_read_or_refused(language, text):
    outcomes = set()
    for at in range(len(text)):
        for damaged in text[:at], text[:at] + text[at + 1 :], text[:at] + "é" + text[at:]:
            try:
                outcomes.add(bool(Parser(damaged, language=language).to_rust()))
            except RuleError:
                outcomes.add(False)
    assert outcomes == {True, False}


def test_rule_names_texts_and_keywords_give_terminals():
    parser = statements(keywords={"if": 100, "goto": 101, "size": 7})
    expected = ["IF", "NAME", "ARROW", '"goto"', "NAME", "';'", "TYPE_NAME", "NAME", "';'"]
    for text in "if é => goto 東; size x;", "if é => goto 東; size x;".encode():
        assert leaves(parser.parse(text)) == expected
    tokens = lexer(keywords={"if": 100, "goto": 101, "size": 7}).scan("if é => goto 東; size x;")
    assert leaves(parser.parse_tokens(tokens)) == leaves(parser.parse_tokens([*tokens])) == expected


def test_a_lexers_action_can_declare_a_type():
    def declare(word):
        typedefs.keywords[word[1:]] = 7

    typedefs = lexloom.Lexer(
        [
            Rule("NAME", "[a-z]+"),
            Rule("NAME", "[$][a-z]+", action=declare),
            ("sign", "[;= ]"),
            Rule("TYPE_NAME", "INT", kind=7),
            ("blank", "~"),
        ],
        skip=["blank"],
    )
    tree = Parser(STATEMENTS, language="yacc", lexer=typedefs).parse("INT$t;t~x;")
    assert leaves(tree) == ["TYPE_NAME", "NAME", "';'"] * 2


def test_a_lark_grammar_takes_a_lexer_too():
    parser = Parser('start: (NAME "=" NUMBER ";")*\n%declare NAME NUMBER', lexer=lexer())
    assert [node.text for node in parser.parse("a = 1; b = 2;")] == ["a", "1", "b", "2"]


def test_errors_are_recovered_from_and_kept():
    tree = statements(on_error="token").parse("a = 1;\nb = = 2 ?;\nc = 3;\n€;\nd = 4;")
    assert [node.text for node in tree.find_all("error")] == ["b = = 2 ?", "€"]
    assert [node.text for node in tree.find_all("statement")] == ["a = 1", "c = 3", "d = 4"]
    assert [(error.line, error.column) for error in tree.errors] == [(2, 5), (4, 1)]
    assert tree.errors[0].expected == ("NUMBER",)
    assert '"€", which is no token of the grammar' in str(tree.errors[1])
    assert statements().parse("a = 1;").errors == []


def test_the_first_fault_in_a_text_is_the_one_raised():
    parser = Parser(STATEMENTS.replace("| all error ';'", ""), language="yacc", lexer=lexer())
    with pytest.raises(ParseError, match="unexpected '='"):
        parser.parse("a = = €")
    with pytest.raises(lexloom.LexError, match="no rule matches"):
        parser.parse("a = € =")
    with pytest.raises(ParseError, match="ends too early"):
        statements().parse("a = 1; b =")


def test_very_many_errors_keep_their_places():
    errors = statements().parse("a = 1; b b;\n" * 100_000).errors
    assert (len(errors), errors[-1].line, errors[-1].column) == (100_000, 100_000, 10)


def test_tokens_of_the_callers_own():
    parser = Parser(STATEMENTS, language="yacc")
    tree = parser.parse_tokens(iter([("NAME", "é"), "=", ("NUMBER", 12), ";"]))
    assert (tree.text, tree[1][2].text) == ("é = 12 ;", "12")
    assert (
        Parser(STATEMENTS, "statement", language="yacc").parse_tokens(["goto", "NAME"]).name
        == "statement"
    )
    with pytest.raises(ParseError, match="no token of the grammar"):
        parser.parse_tokens(["error"])
    with pytest.raises(ValueError, match="give the parser a lexer"):
        parser.parse("a = 1;")
    for wrong in "NAME", [3]:
        with pytest.raises(TypeError):
            parser.parse_tokens(wrong)


def test_parsers_and_trees_pickle():
    parser = statements(keywords={"if": 100})
    assert leaves(pickle.loads(pickle.dumps(parser)).parse("if a => b = 1;"))[0] == "IF"
    for tree in parser.parse("a = 1; ? ;"), parser.parse_tokens(["NAME", "?", ";"]):
        again = pickle.loads(pickle.dumps(tree))
        assert (shown(again), len(again.errors)) == (shown(tree), 1)


def test_the_command_shows_every_error_and_the_tree(command, tmp_path):
    (grammar := tmp_path / "a.y").write_text(STATEMENTS)
    (rules := tmp_path / "a.lex").write_text(
        "NAME /[a-z]+/\nNUMBER /\\d+/\nsign /=>|[=;]/\nblank /\\s+/ skip"
    )
    (words := tmp_path / "words.tsv").write_text("if\t100\n")
    line = "parse", grammar, "--lexer", rules, "--keywords", words
    assert 'IF "if"' in command(*line, stdin=b"if a => b = 1;")
    assert command(*line, stdin=b"a a; b = 1; c c;", status=1).count("error: unexpected NAME") == 2
    assert "--lexer" in command("parse", grammar, status=1)
    assert "overwritten" in command("emit", "rust", grammar, "-o", grammar, status=1)
    assert command("emit", "rust", grammar) == Parser.from_file(grammar).to_rust()


def test_no_name_breaks_out_of_direct_code(tmp_path):
    names = [
        '"); panic!(); ("',
        "\n} */ /*",
        "\r\u202e```",
        "@sets@",
        "é",
        "1",
        "",
        "Self",
        "fn",
        "a_b",
        "aB",
        "AB",
        "EndOfInput",
        "reduce",
        "parse",
    ]
    atoms = ["'" + "".join(f"\\x{{{ord(c):x}}}" for c in name) + "'" for name in names]
    rules = [f"'r{atom[1:]}" for atom in atoms] + ["self", "shift", "'2'", "'_'"]
    grammar = f"Nonterminals s {' '.join(rules)}. Terminals {' '.join(atoms)}. Rootsymbol s. "
    grammar += f"s -> {' '.join(rules)}. "
    spelt = (atoms * 2)[: len(rules)]
    grammar += " ".join(f"{rule} -> {atom}." for rule, atom in zip(rules, spelt, strict=True))
    literals = ", ".join(
        '"' + "".join(f"\\u{{{ord(c):x}}}" for c in name) + '"'
        for name in (names * 2)[: len(rules)]
    )
    source = f"""struct Count;
    impl odd::Actions for Count {{
        type Value = usize;
        fn reduce<const N: usize>(&mut self, _: usize, values: [usize; N]) -> usize {{
            values.iter().sum()
        }}
    }}
    fn main() {{
        let tokens = [{literals}].map(|name| (odd::Terminal::named(name).unwrap(), 1));
        print!("{{:?}}", odd::parse(&mut Count, tokens));
    }}"""
    assert (
        run_rust(tmp_path, source, {"odd": Parser(grammar, language="yecc")}) == f"Ok({len(rules)})"
    )
    run(
        "clippy-driver",
        "--edition=2021",
        "-Dwarnings",
        "--crate-type=lib",
        "--emit=metadata",
        "odd.rs",
        cwd=tmp_path,
    )


def test_direct_code_has_named_methods_and_nests_to_any_depth(tmp_path):
    grammar = """?start: "(" start ")" -> nest | ONE+ "!" ONE? -> ones | "-" start -> nest
    other: ONE
    %declare ONE"""
    source = """use deep::Terminal::*;
    struct Depth;
    impl deep::Actions for Depth {
        type Value = usize;
        fn nest(&mut self, [inner]: [usize; 1]) -> usize { inner + 1 }
        fn ones<const N: usize>(&mut self, _: [usize; N]) -> usize { N }
    }
    fn main() {
        let runs = [(Lpar, 1_000_000), (Minus, 1_000_000), (One, 3), (Bang, 1), (Rpar, 1_000_000)];
        let tokens = runs.into_iter().flat_map(|(kind, n)| std::iter::repeat_n((kind, 0), n));
        let thread = std::thread::Builder::new().stack_size(64 << 10);
        print!("{:?}", thread.spawn(|| deep::parse(&mut Depth, tokens)).unwrap().join().unwrap());
        print!(" {:?}", deep::parse_other(&mut Depth, [(One, 7)]));
    }"""
    assert (
        run_rust(tmp_path, source, {"deep": Parser(grammar, ["start", "other"])})
        == "Ok(2000001) Ok(7)"
    )


def test_only_tokens_must_be_utf8(tmp_path):
    (path := tmp_path / "old.y").write_bytes(
        b"%token A /* caf\xe9 */\n%%\ns: A B\n%token B;\n%%\n\xa9"
    )
    assert Parser.from_file(path).parse_tokens(["A", "B"]).text == "A B"
    path.write_bytes(b'%%\ns: "caf\xe9";')
    with pytest.raises(RuleError, match="not UTF-8"):
        Parser.from_file(path)


def test_a_keyword_is_an_alias_before_it_is_a_name():
    words = Lexer([("ID", r"\w+"), ("WS", " ")], keywords={"STRING": 9}, skip=["WS"])
    grammar = '%token STRING KEY "STRING" ID\n%%\ns: KEY ID | STRING;'
    assert len(Parser(grammar, language="yacc", lexer=words).parse("STRING x")) == 2


def test_a_lark_grammar_ignores_a_lexers_tokens():
    words = Lexer([("ID", r"\w+"), ("WS", " ")])
    assert len(Parser('start: ID+\nID: /x/\nWS: " "\n%ignore WS', lexer=words).parse("a b")) == 2


def test_many_errors_deep_in_a_list():
    parser = Parser("%%\nl: %empty | i l; i: 'a' 'b' ';' | error ';';", language="yacc")
    errors = parser.parse_tokens([*"ab;ab;b;"] * 50_000).errors
    assert (len(errors), errors[99].expected, errors[-1].expected) == (50_000, ("'a'", "$END"), ())


def test_a_syntax_error_comes_before_a_later_fault_of_the_lexer():
    letters = Lexer([("letter", "[ab;]")])
    with pytest.raises(ParseError) as caught:
        Parser("%%\nl: 'a' | error ';' l;", language="yacc", lexer=letters).parse("b;$")
    assert caught.value.position == 0
