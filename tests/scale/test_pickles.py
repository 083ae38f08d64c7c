"""Every object goes through a pickle, and those of the last release keep opening."""

import io
import pickle
from pathlib import Path

import lexloom
import pyarrow as pa
from lexloom import Lexer, Machine, Rule


def copied(value):
    return pickle.loads(pickle.dumps(value))


def described(tokens):
    return [(token, token.value, token.line, token.column) for token in tokens]


def samples():
    rules = [Rule("number", r"\d+", action=float), ("word", r"\w+"), ("space", r"\s+")]
    lexer, text = Lexer(rules, skip=["space"], keywords={"if": 9}), "é 12\nif x"
    machine = Machine([[(0, 0), (1, 1)], [(0, 3), (1, 0)]], {r"\w": 1})
    last_batch = [*lexer.stream_batches(io.StringIO(text * 2))][-1]
    return [lexer.scan(text), [*lexer.scan(text)], machine.scan(text), last_batch]


def test_tokens():
    for tokens in samples():
        assert described(copied(tokens)) == described(tokens)


def test_what_a_tokenizer_gives(tokenizer):
    ids = tokenizer.encode_arrow(["a", "", "東"])
    assert pa.array(copied(ids)) == pa.array(ids)
    stream, (*first, last) = lexloom.DecodeStream(), tokenizer.encode("東").ids
    assert stream.step(tokenizer, first) is None
    assert copied(stream).step(tokenizer, last) == "東"


def test_a_vocabulary_is_saved_as_a_table_until_it_is_edited(texts):
    ours = lexloom.CountVectorizer(analyzer=str.split).fit([*texts, "\ud800"])
    before = pickle.dumps(ours)
    assert copied(ours).vocabulary_ == ours.vocabulary_
    assert len(before) == len(pickle.dumps(ours)) < 0.6 * len(pickle.dumps(ours.vocabulary_))
    ours.vocabulary_["dog"] = ours.vocabulary_.pop("cat")
    assert copied(ours).vocabulary_ == ours.vocabulary_


def test_stored_pickles_open():
    stored = (Path(__file__).parent / "data/version1.pickle").read_bytes()
    tokens, table, ids, stream = pickle.loads(stored)
    assert [*map(described, tokens)] == [*map(described, samples())]
    assert table.terms() == ["cat", "naïve"]
    assert pa.array(ids).to_pylist() == [[1, 2], []]
    assert stream.__getstate__() == lexloom.DecodeStream([7], True).__getstate__()


def test_pickles_are_the_same_in_every_process(python, model):
    program = """import hashlib, lexloom, pickle, sys
things = [
    lexloom.Lexer([("word", "[a-z]+")], keywords={"if": 1}),
    lexloom.Tokenizer.from_file(sys.argv[1]),
    lexloom.Parser("start: /a/"),
    lexloom.TfidfVectorizer().fit(["one cat", "two cats"]),
]
print(hashlib.md5(pickle.dumps(things)).hexdigest())"""
    assert python(program, model) == python(program, model)
