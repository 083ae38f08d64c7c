"""The cyclic collector runs as the program has set it, and frees all that the program drops."""

import gc
import weakref

import lark
import lexloom
import pytest
from lexloom.lark import Lark

GRAMMAR = 'start: item*\nitem: WORD\nWORD: /\\w+/\n%ignore " "'
TEXT = "a " * 50_000 + "z"


class Holder:
    pass


def test_a_callback_finds_the_collector_as_it_was():
    seen = []

    def on_word(token):
        if token == "z":
            cycle = Holder()
            cycle.itself = cycle
            reference = weakref.ref(cycle)
            del cycle
            garbage = [[] for _ in range(300_000)]
            seen.append((gc.isenabled(), gc.get_threshold(), reference(), len(garbage)))
        return token

    gc.collect()
    Lark(GRAMMAR, parser="lalr", lexer_callbacks={"WORD": on_word}).parse(TEXT)
    assert seen == [(True, gc.get_threshold(), None, 300_000)]


@pytest.mark.parametrize("positions", [False, True])
def test_every_part_of_a_large_tree_is_tracked_again(positions):
    parser = Lark(GRAMMAR, parser="lalr", propagate_positions=positions)
    with pytest.raises(lark.UnexpectedCharacters) as failure:
        parser.parse(TEXT + "!")
    unfinished = failure.value.interactive_parser.parser_state.value_stack[0]
    for tree in (parser.parse(TEXT), unfinished):
        for node in tree.iter_subtrees():
            assert all(map(gc.is_tracked, [node, node.children, node.meta, *node.children]))


def test_every_item_of_a_long_list_is_tracked_again():
    assert all(map(gc.is_tracked, lexloom.Parser(GRAMMAR).parse(TEXT).find_all()))


RESULTS = {
    "lexer": lambda lexer: lexer,
    "tokens": lambda lexer: lexer.scan("a"),
    "token": lambda lexer: lexer.scan("a")[0],
    "iterator": lambda lexer: iter(lexer.scan("a")),
    "array": lambda lexer: lexer.scan("a").ends,
    "parser": lambda lexer: lexloom.Parser("%token A\n%%\ns: A;", language="yacc", lexer=lexer),
    "node": lambda lexer: RESULTS["parser"](lexer).parse("a"),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_cycle_through_an_action_is_freed(name):
    def make_cycle():
        holder = Holder()
        lexer = lexloom.Lexer([lexloom.Rule("A", "a", action=lambda text: holder)])
        holder.result = RESULTS[name](lexer)
        return weakref.ref(holder)

    reference = make_cycle()
    gc.collect()
    assert reference() is None


class Text(str):
    pass


@pytest.mark.parametrize(
    "use",
    [
        lambda text: lexloom.Lexer.preset("words").scan(text),
        lambda text: lexloom.Parser(GRAMMAR).parse(text),
        lambda text: Lark(GRAMMAR, parser="lalr").lex(text),
        lambda text: Lark(GRAMMAR, parser="lalr").parse_interactive(text),
    ],
)
def test_a_cycle_through_the_text_is_freed(use):
    text = Text("a b")
    text.result, text.holder = use(text), Holder()
    reference = weakref.ref(text.holder)
    del text
    gc.collect()
    assert reference() is None
