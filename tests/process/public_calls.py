"""Every public call, for the scenarios of `scenarios.py`.

Each value of `CALLS` is a function that prepares its input from a text, and returns a function
that makes the call. The results of two calls can be compared with `==`. The calls whose names end
in "python" run the user's Python code in the middle.
"""

import copy
import io
import pickle
import tempfile
import threading
from pathlib import Path

import lark
import lexloom
import numpy as np
from lexloom import CountVectorizer, HashingVectorizer, Lexer, Lexicon, Parser, TfidfVectorizer
from lexloom.lark import Lark, Transformer

CALLS = {}
GRAMMAR = 'start: item*\nitem: WORD\nWORD: /\\w+/\n%ignore " "'
NESTING = 'start: WORD start?\nWORD: /\\w+/\n%ignore " "'
# The first word has two readings, so the parser needs a forest.
AMBIGUOUS = GRAMMAR.replace("item*", "(item | WORD) item*")
RULES = [("space", " +"), ("word", r"\w+")]
PIECES = ["[UNK]", "w", *(f"##{c}" for c in "0123456789e")]

# The first use of `tempfile` takes locks of its own, which a fork on another thread could inherit.
tempfile.TemporaryDirectory().cleanup()


def text_of(size):
    """About `size` characters, in words that seldom repeat."""
    return "".join(f"w{n}é " for n in range(size // 8))


def busy(value):
    """User code in which the interpreter may switch threads."""
    return [value for _ in range(3)][0]


def pieces(text, size=200):
    return [text[at : at + size] for at in range(0, len(text), size)]


def entry(name, prepare, call, make_input=lambda text: text):
    """Adds `call(prepare(text), make_input(text))` to `CALLS`. Only `call` is under test."""

    def make(text):
        # Threads share the subject, but not the input. Without a GIL, a fork can leave Python's
        # own lock on a shared list held.
        subject = prepare(text)
        local = threading.local()
        local.input = make_input(text)

        def run():
            if not hasattr(local, "input"):
                local.input = make_input(text)
            return call(subject, local.input)

        return run

    CALLS[name] = make


def digest(array):
    """A summary of an array that `==` can compare."""
    return array.shape, int(array.sum())


def matrix(counts):
    return counts.shape, counts.nnz, digest(counts.indices)


def lexer(_):
    return Lexer(RULES)


def acting_lexer(_):
    return Lexer([RULES[0], lexloom.Rule("word", r"\w+", action=busy)])


def tokens(text):
    return Lexer(RULES, keywords={"w1é": 9}).scan(text)


def machine(_):
    return lexloom.Machine([[(0, 0), (1, 1)], [(0, 3), (1, 0)]], {r"\w": 1})


def nothing(_):
    return None


entry("Lexer", nothing, lambda _, text: Lexer.from_alternation(r"(?i)(\w+)|(\d)").names)
entry("Lexer.scan", lexer, lambda it, text: digest(it.scan(text).ends))
entry("Lexer.scan python", acting_lexer, lambda it, text: it.scan(text)[0].value)
entry("Lexer.count", lexer, lambda it, text: it.count(text))
entry("Lexer.stream", lexer, lambda it, text: len(list(it.stream(io.StringIO(text)))))
entry("Lexer.to_dot", lexer, lambda it, _: it.to_dot())
entry("Lexer.to_verilog", lexer, lambda it, _: it.to_verilog())
entry("Tokens.texts", tokens, lambda it, _: len(it.texts()))
entry("Tokens.kinds", tokens, lambda it, _: (digest(it.kinds), it[-1].column))
entry("Tokens[:]", tokens, lambda it, _: len(it[:]))
entry("Tokens pickle", tokens, lambda it, _: len(pickle.loads(pickle.dumps(it))))
entry("Machine.scan", machine, lambda it, text: digest(it.scan(text).ends))
entry("Machine.trace", machine, lambda it, text: digest(it.trace(text)))


def lexicon(text):
    return Lexicon(text.split())


def write_and_read(lexicon, text):
    lexicon["added"] = 1
    return len(lexicon.find_all(text))


def save_and_open(lexicon, _):
    with tempfile.TemporaryDirectory() as folder:
        lexicon.save(Path(folder, "words"))
        return sum(Lexicon.open(Path(folder, "words")).values())


def ranges(text):
    return np.arange(len(text) // 2 * 2).reshape(-1, 2)[::-1].copy()


entry("Lexicon", nothing, lambda _, words: len(Lexicon(words)), str.split)
entry("Lexicon python", nothing, lambda _, words: len(Lexicon(map(busy, words))), str.split)
entry("Lexicon.__setitem__", lexicon, write_and_read)
entry("Lexicon.find_all", lexicon, lambda it, text: len(it.find_all(text, whole_words=False)))
entry("Lexicon.get_many", lexicon, lambda it, words: digest(it.get_many(words)), str.split)
entry("Lexicon.items", lexicon, lambda it, _: len(list(it.items())))
entry("Lexicon.children", lexicon, lambda it, _: len(it.children("")))
entry("Lexicon.fuzzy", lexicon, lambda it, _: len(it.fuzzy("w12345é", 7)))
entry("Lexicon.search", lexicon, lambda it, _: len(it.search(".*")))
entry("Lexicon.save", lexicon, save_and_open)
entry("Lexicon pickle", lexicon, lambda it, _: len(pickle.loads(pickle.dumps(it))))
entry("sort", nothing, lambda _, words: lexloom.sort(words)[-1], str.split)
entry("merge_ranges", nothing, lambda _, pairs: digest(lexloom.merge_ranges(pairs)), ranges)


def parser(_):
    return Parser(GRAMMAR)


def tree(text):
    return Parser(GRAMMAR).parse(text)


def larks(grammar=GRAMMAR, **options):
    return lambda _: Lark(grammar, **{"parser": "lalr"} | options)


def width(parser, text):
    return len(parser.parse(text).children)


class Busy(Transformer):
    def item(self, children):
        return busy(children)


class PassThrough(lark.lark.PostLex):
    def process(self, stream):
        yield from map(busy, stream)


def parse_names(parser, words):
    return len(parser.parse_tokens(busy(("WORD", word)) for word in words))


entry("Parser", nothing, lambda _, text: Parser(GRAMMAR).to_dot())
entry("Parser.parse", parser, lambda it, text: len(it.parse(text)))
entry("Parser.parse deep", lambda _: Parser(NESTING), lambda it, text: it.parse(text).end)
entry("Parser.parse_tokens python", parser, parse_names, str.split)
entry("Node.find_all", tree, lambda it, _: (len(it.find_all()), it[-1].column))
entry("Node.children", tree, lambda it, _: len(it.children))
entry("Lark", nothing, lambda _, text: len(Lark(GRAMMAR, parser="lalr").rules))
entry("Lark.parse", larks(), width)
entry("Lark.parse deep", larks(NESTING), width)
entry("Lark.parse positions", larks(propagate_positions=True), width)
entry("Lark.lex", larks(), lambda it, text: len(list(it.lex(text))))
entry("Lark transformer python", larks(transformer=Busy()), width)
entry("Lark callbacks python", larks(lexer_callbacks={"WORD": busy}), width)
entry("Lark postlex python", larks(postlex=PassThrough()), width)
entry(
    "Transformer.transform python",
    lambda text: larks()(text).parse(text),
    lambda it, _: len(Busy().transform(it).children),
)
entry(
    "Transformer.transform deep",
    larks(NESTING),
    lambda it, text: len(Transformer().transform(it.parse(text)).children),
)
entry(
    "Earley", lambda _: Parser(AMBIGUOUS, algorithm="earley"), lambda it, text: len(it.parse(text))
)
entry("Earley Lark deep", larks(NESTING, parser="earley", lexer="basic"), width)
entry("Earley Lark explicit", larks(AMBIGUOUS, parser="earley", ambiguity="explicit"), width)
entry("Earley Lark postlex python", larks(AMBIGUOUS, parser="earley", postlex=PassThrough()), width)


def tokenizer(_):
    return lexloom.Tokenizer.from_vocab(PIECES)


def encode_each(tokenizer, texts):
    return len(tokenizer.encode_batch(map(busy, texts)))


def ids_of(text):
    return [1, 2, 3] * (len(text) // 3)


entry("Tokenizer", nothing, lambda _, text: tokenizer(text).get_vocab())
entry("Tokenizer.encode", tokenizer, lambda it, text: len(it.encode(text).ids))
entry("Encoding.offsets", tokenizer, lambda it, text: len(it.encode(text).offsets))
entry("Encoding pickle", tokenizer, lambda it, text: len(copy.copy(it.encode(text[::4]))))
entry("Encoding.tokens", tokenizer, lambda it, text: len(it.encode(text).tokens))
entry("Tokenizer.encode_batch python", tokenizer, encode_each, pieces)
entry("encode_arrays", tokenizer, lambda it, texts: digest(it.encode_arrays(texts)[0]), pieces)
entry("encode_arrow", tokenizer, lambda it, texts: len(it.encode_arrow(texts)), pieces)
entry("Tokenizer.decode", tokenizer, lambda it, ids: len(it.decode(ids)), ids_of)
entry("Tokenizer.decode_batch", tokenizer, lambda it, ids: len(it.decode_batch([ids])), ids_of)
entry("basic_tokenize", nothing, lambda _, text: len(lexloom.basic_tokenize(text)))


def file_of(text):
    file = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
    file.write("\n".join(pieces(text)))
    file.flush()
    return file


def read(file, _):
    return len(list(lexloom.read_documents(f"/proc/self/fd/{file.fileno()}", format="text")))


entry("read_documents", file_of, read)


def fitting(kind, **options):
    return lambda _, texts: matrix(kind(**options).fit_transform(texts))


def fit_each(_, texts):
    return matrix(CountVectorizer().fit_transform(map(busy, texts)))


def fitted(text):
    return TfidfVectorizer().fit(pieces(text))


entry("CountVectorizer", nothing, fitting(CountVectorizer, ngram_range=(1, 2)), pieces)
entry("CountVectorizer one text", nothing, fitting(CountVectorizer), lambda text: [text])
entry("CountVectorizer python", nothing, fit_each, pieces)
entry("preprocessor python", nothing, fitting(CountVectorizer, preprocessor=busy), pieces)
entry("analyzer python", nothing, fitting(CountVectorizer, analyzer=lambda t: t.split()), pieces)
entry("TfidfVectorizer.transform", fitted, lambda it, texts: matrix(it.transform(texts)), pieces)
entry("TfidfVectorizer names", fitted, lambda it, _: len(it.get_feature_names_out()))
entry("HashingVectorizer", nothing, fitting(HashingVectorizer, analyzer="char"), pieces)
