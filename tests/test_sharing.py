"""One object of each part serves eight threads, and a child that is forked meanwhile."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import lexloom
import pytest
from lexloom.lark import Lark

GRAMMAR = 'start: /\\w+/*\n%ignore " "'
TEXTS = [" ".join(f"w{n * seed % 997}é" for n in range(3000 * seed)) for seed in range(1, 9)]


def make_job(folder):
    """Returns a function that passes a text to one new object of each part."""
    (folder / "vocab.txt").write_text("\n".join(["[UNK]", "w", *(f"##{c}" for c in "0123456789e")]))
    tokenizer = lexloom.Tokenizer.from_vocab(folder / "vocab.txt")
    lexer = lexloom.Lexer.preset("words")
    lexicon = lexloom.Lexicon(TEXTS[0].split()[:99])
    machine = lexloom.Machine([[(0, 0), (1, 1)], [(0, 3), (1, 0)]], {r"\w": 1})
    parser, lark = lexloom.Parser(GRAMMAR), Lark(GRAMMAR, parser="lalr")
    vectorizer = lexloom.TfidfVectorizer().fit(TEXTS)
    return lambda text: [
        lexer.scan(text).ends.tolist(),
        machine.scan(text).ends.tolist(),
        lexicon.find_all(text),
        [node.end for node in parser.parse(text)],
        lark.parse(text).children,
        [encoding.offsets for encoding in tokenizer.encode_batch([text, text[1:]])],
        vectorizer.transform([text]).data.tolist(),
    ]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forks(tmp_path):
    expected = [*map(make_job(tmp_path), TEXTS)]
    # These objects are new, so that the threads also race to fill their caches.
    run = make_job(tmp_path)
    done = threading.Event()

    def repeat(index):
        results = [run(TEXTS[index]) == expected[index]]
        while not done.is_set():
            results.append(run(TEXTS[index]) == expected[index])
        return all(results)

    with ThreadPoolExecutor(8) as pool:
        outcomes = pool.map(repeat, range(8))
        statuses = []
        for index in range(4):
            if not (child := os.fork()):
                try:
                    os._exit(run(TEXTS[index]) != expected[index])
                finally:
                    os._exit(2)
            statuses.append(os.waitpid(child, 0)[1])
        done.set()
        assert (statuses, all(outcomes)) == ([0] * 4, True)


def test_threads_change_a_tokenizer_that_others_use():
    tokenizer = lexloom.Tokenizer.from_vocab(["[UNK]", "snow", "##board", "##ing"])
    shared, stream = tokenizer.encode("snowboarding"), lexloom.DecodeStream()

    def work(thread):
        pieces = []
        for turn in range(150):
            tokenizer.add_tokens([f"<{thread}.{turn}>"])
            tokenizer.enable_truncation(100 + turn)
            tokenizer.encode_special_tokens = turn % 2 == 0
            if turn % 10 == 0:
                tokenizer.normalizer = None
            assert tokenizer.encode(f"snow<{thread}.{turn}>").tokens[1] == f"<{thread}.{turn}>"
            shared.pad(turn)
            assert shared.offsets[:3] == [(0, 4), (4, 9), (9, 12)]
            pieces.append(stream.step(tokenizer, 1))
        return "".join(pieces)

    with ThreadPoolExecutor(6) as pool:
        assert "".join(pool.map(work, range(6))).count("snow") == 6 * 150
    assert (tokenizer.get_vocab_size(), len(shared)) == (4 + 6 * 150, 149)
