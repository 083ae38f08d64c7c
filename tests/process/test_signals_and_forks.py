"""Signal handlers and forks in the middle of calls that are long enough to check for signals."""

import os

import pytest

PROGRAM = """
import os, signal, sys, threading, warnings
from lexloom import *
warnings.simplefilter("ignore")
# Not a measure of speed: it turns a hang into a failure.
signal.alarm(100)

def during(call, handler):
    signal.signal(signal.SIGVTALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
    return call()
"""

# Each gives a call that takes well over the tenth of a second between two checks for signals.
LONG_CALLS = {
    "a query": """
names, text = Lexicon(["camel"]), "the cat sat " * 20_000_000 + "camel"
call = lambda: names.find_all(text)""",
    "a scan on all threads": """
lexer = Lexer([("a", "(?:a|b)*a(?:a|b){14}c"), ("any", ".")])
text = "".join(f"{n * n:b}d" for n in range(150_000)).translate({48: "a", 49: "b"})
call = lambda: lexer.count(text)""",
    "a batch on all threads": """
from lexloom import HashingVectorizer
vectorizer = HashingVectorizer(analyzer="char", ngram_range=(2000, 2010), n_features=8, norm=None)
call = lambda: vectorizer.transform(["abc" * 5000] * 20).toarray().tolist()""",
    "a step on its own thread": """
words = ["[UNK]", *map(str, range(1_900_000))]
call = lambda: Tokenizer.from_vocab(words).get_vocab_size()""",
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_the_child_of_a_handler_finishes_the_call(python, name):
    program = f"""{PROGRAM}{LONG_CALLS[name]}
children = []
result = during(call, lambda: children.append(os.fork()))
if children == [0]:
    signal.alarm(100)
    os._exit(result != call())
print(os.waitpid(children[0], 0)[1], result == call())
"""
    assert python(program) == "0 True"


def test_a_handler_changes_a_lexicon_under_its_own_query(python):
    program = f"""{PROGRAM}{LONG_CALLS["a query"]}
found = during(call, lambda: names.update(camel=5, cat=6))
print(found, dict(names))
"""
    assert python(program) == "[(240000000, 240000005, 0)] {'camel': 5, 'cat': 6}"


def test_a_batch_of_lookups_sees_one_version(python):
    program = f"""{PROGRAM}
names, keys = Lexicon({{"a": 1}}), ["a"] * 10_000_000
names.get_many(["a"])
values = during(lambda: names.get_many(keys), lambda: names.update(a=2))
print(values.min(), values.max(), names["a"])
"""
    assert python(program) == "1 1 2"


def test_a_handler_needs_a_lock_that_a_fork_hook_holds(python):
    program = f"""{PROGRAM}{LONG_CALLS["a query"]}
lock, is_forking = threading.Lock(), threading.Event()
os.register_at_fork(before=lambda: (lock.acquire(), is_forking.set()), after_in_parent=lock.release)
def handler():
    threading.Thread(target=lambda: os.fork() or os._exit(0)).start()
    is_forking.wait()
    with lock:
        print("locked")
print(len(during(call, handler)))
"""
    assert python(program) == "locked\n1"


def test_a_call_under_a_lock_that_a_later_fork_hook_needs(python):
    program = """
import os, threading
lock, is_forking = threading.Lock(), threading.Event()
os.register_at_fork(before=lambda: (is_forking.set(), lock.acquire()))
import lexloom
with lock:
    threading.Thread(target=lambda: os.fork() or os._exit(0)).start()
    is_forking.wait()
    print(len(lexloom.Lexer.preset("words").scan("a " * 100_000)))
"""
    assert python(program) == "100000"


def test_ctrl_c_while_a_fork_waits(python):
    program = f"""{PROGRAM}{LONG_CALLS["a query"]}
parent, is_calling = os.getpid(), threading.Event()
threading.Thread(target=lambda: (is_calling.set(), call()), daemon=True).start()
is_calling.wait()
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    os.fork()
    while os.getpid() == parent:
        pass
except KeyboardInterrupt:
    print("interrupted")
"""
    assert python(program) == "interrupted"


def test_forks_beside_a_reader_and_a_writer(python):
    program = f"""{PROGRAM}
names, text = Lexicon(["cat", "dog"]), "the cat sat " * 100_000
def repeat(work):
    while True:
        work()
for work in (lambda: names.find_all(text), lambda: names.update(cow=3)):
    threading.Thread(target=repeat, args=[work], daemon=True).start()
for _ in range(10):
    threading.Event().wait(0.01)
    if not (child := os.fork()):
        signal.alarm(20)
        names["hen"] = 4
        os._exit(names.find_all("a cat, a hen") != [(2, 5, 0), (9, 12, 4)])
    print(os.waitpid(child, 0)[1], end="", flush=True)
"""
    assert python(program) == "0" * 10


def test_a_call_inside_another_fork_hook(python):
    program = """
import os
os.register_at_fork(before=lambda: print(len(lexer.scan("a " * 100_000)), flush=True))
import lexloom
lexer = lexloom.Lexer.preset("words")
if not os.fork():
    os._exit(0)
"""
    assert python(program) == "100000"


@pytest.mark.parametrize(
    "load",
    [
        "Tokenizer.from_file",
        "Tokenizer.from_sentencepiece",
        "Tokenizer.from_vocab",
        "Lexer.from_file",
        "Parser.from_file",
        "Lexicon.open",
        "(lambda path: list(read_documents(path)))",
    ],
)
def test_a_file_that_never_arrives(python, tmp_path, load):
    os.mkfifo(pipe := tmp_path / "pipe")
    program = f"""{PROGRAM}
threading.Thread(target={load}, args=[sys.argv[1]], daemon=True).start()
signal.signal(signal.SIGUSR1, signal.default_int_handler)
main = threading.get_ident()
threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGUSR1]).start()
try:
    {load}(sys.argv[1])
except KeyboardInterrupt:
    if not (child := os.fork()):
        os._exit(3)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert python(program, pipe) == "3"
