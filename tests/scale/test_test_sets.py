"""`count` prunes as scikit-learn does, and counts a test set into a training set's columns."""

import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

# Terms with all that the vocabulary's file must escape.
PATTERN = r"[^\x20]+"


@pytest.fixture
def run(command, texts, tmp_path):
    for name, some in (("train", texts[:1000]), ("test", texts[1000:])):
        lines = (json.dumps({"text": text}) + "\n" for text in some)
        (tmp_path / f"{name}.jsonl").write_text("".join(lines))
    return lambda job, **options: command("count", *job.split(), cwd=tmp_path, **options)


def load(path):
    paths = sorted(path.glob("*.npz")) if path.is_dir() else [path]
    return sparse.vstack([*map(sparse.load_npz, paths)])


def assert_same(ours, theirs):
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert abs(ours - theirs).max() < 1e-12


@pytest.mark.parametrize("is_sharded", [False, True])
@pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer])
@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ("", {}),
        (
            "--ngrams 1-2 --keep-case --min-df 2",
            {"ngram_range": (1, 2), "lowercase": False, "min_df": 2},
        ),
        ("--min-df 0.0105 --max-df 0.0159", {"min_df": 0.0105, "max_df": 0.0159}),
        ("--min-df 0.01 --max-df 1.0", {"min_df": 0.01, "max_df": 1.0}),
        ("--max-df 1", {"max_df": 1}),
        ("--max-features 12 --min-df 3", {"max_features": 12, "min_df": 3}),
    ],
)
def test_fit_and_transform(run, texts, tmp_path, options, parameters, kind, is_sharded):
    options += f" --pattern {PATTERN}"
    options += " --tfidf" * (kind is TfidfVectorizer) + " --shard-size 30K" * is_sharded
    run(f"train.jsonl {options} -o train")
    vocabulary = "train/vocab.txt" if is_sharded else "train.vocab.txt"
    terms = (tmp_path / vocabulary).read_bytes()
    run(f"test.jsonl {options} --vocabulary {vocabulary} -o test")
    assert (tmp_path / vocabulary).read_bytes() == terms
    oracle = kind(token_pattern=PATTERN, **parameters)
    assert_same(load(tmp_path / "train"), oracle.fit_transform(texts[:1000]))
    assert_same(load(tmp_path / "test"), oracle.transform(texts[1000:]))


def test_of_equally_frequent_terms_the_first_are_kept(run, tmp_path):
    run("--max-features 3 -o a.npz", stdin=b"d c z b z a")
    assert (tmp_path / "a.vocab.txt").read_text() == "a\nb\nz\n"


@pytest.mark.parametrize(
    "saved", [b"otter\nriver\nelk", b"\xef\xbb\xbfotter\r\nriver\r\nelk\r\n\r\n"]
)
def test_a_vocabulary_by_hand_keeps_its_order(run, tmp_path, saved):
    (tmp_path / "terms").write_bytes(saved)
    run("--vocabulary terms -o a.npz", stdin=b"River otter, river")
    assert load(tmp_path / "a.npz").toarray().tolist() == [[1, 2, 0]]


def test_terms_that_look_like_the_files_own_marks(run, tmp_path):
    for pattern, text in ((r"\S+", "a \ufeffa \x7f\x85"), (r"\ufeff\w", "a\ufeffb")):
        run(f"--pattern {pattern} -o a.npz", stdin=text.encode())
        run(f"--pattern {pattern} --vocabulary a.vocab.txt -o b.npz", stdin=text.encode())
        assert_same(load(tmp_path / "b.npz"), load(tmp_path / "a.npz"))


def test_vocabularies_that_do_not_fit(run, tmp_path):
    def refusal(options):
        return run(f"test.jsonl {options} -o test.npz", status=1)

    assert "--write-vocabulary" in refusal("--vocabulary new.txt")
    run("train.jsonl --tfidf --ngrams 1-2 --write-vocabulary v.txt -o train.npz")
    assert "learnt with --ngrams 1-2" in refusal("--vocabulary v.txt")
    np.save(tmp_path / "v.idf.npy", [1.0])
    assert "1 weights for" in refusal("--vocabulary v.txt --ngrams 1-2 --tfidf")
    # The old weights and options go with the old terms.
    run("train.jsonl --write-vocabulary v.txt -o train.npz")
    assert "weights are not there" in refusal("--vocabulary v.txt --tfidf")
    for terms, message in (
        ("a\nb\na\n", "v.txt:3: this term is also on line 1"),
        ("a\n\nb\n", "v.txt:2: this line has no term"),
        ("a\t1\n", "no tab"),
        ("a\\b\n", "starts no escape"),
        ("", "no terms"),
    ):
        (tmp_path / "v.txt").write_text(terms)
        assert message in refusal("--vocabulary v.txt")
    assert "fraction" in run("train.jsonl --min-df 1.5 -o a.npz", status=2)


@pytest.mark.parametrize("is_sharded", [False, True])
def test_an_option_that_training_lacked_is_refused(run, is_sharded):
    run("train.jsonl -o train" + " --shard-size 30K" * is_sharded)
    job = f"test.jsonl -o test.npz --vocabulary train{'/' if is_sharded else '.'}vocab.txt"
    for option in ("--ngrams 2", "--keep-case", "--strip-accents", "--pattern x"):
        assert f"learnt without {option.split()[0]}" in run(f"{job} {option}", status=1)
    run(job)


def test_a_vocabulary_by_hand_takes_any_options(run, tmp_path):
    (tmp_path / "vocab.txt").write_text("River otter\n")
    run("--vocabulary vocab.txt --ngrams 2 --keep-case -o a.npz", stdin=b"River otter")
    assert load(tmp_path / "a.npz").toarray().tolist() == [[1]]


def test_weights_go_only_with_their_own_terms(run, tmp_path):
    run("--lines --tfidf -o a.npz", stdin=b"elk otter\notter")
    job = "--lines --vocabulary a.vocab.txt -o b.npz"
    (tmp_path / "a.vocab.txt").write_bytes(b"elk\r\notter")
    run(f"{job} --tfidf", stdin=b"elk otter\notter")
    assert_same(load(tmp_path / "b.npz"), load(tmp_path / "a.npz"))
    (tmp_path / "a.vocab.txt").write_text("otter\nelk\n")
    assert "reordered" in run(f"{job} --tfidf", stdin=b"elk", status=1)
    run(job, stdin=b"elk")
    assert load(tmp_path / "b.npz").toarray().tolist() == [[0, 1]]


def test_the_pattern_that_gives_sklearns_terms(run, texts, tmp_path):
    run(r"train.jsonl --pattern \b\w\w+\b -o a.npz")
    assert_same(load(tmp_path / "a.npz"), CountVectorizer().fit_transform(texts[:1000]))


def test_a_matrix_keeps_no_vocabulary_of_another(run, tmp_path):
    run("train.jsonl -o train.npz")
    run("test.jsonl --tfidf -o test.npz")
    run("test.jsonl --vocabulary train.vocab.txt -o test.npz")
    assert sorted(path.name for path in tmp_path.glob("test.*")) == ["test.jsonl", "test.npz"]
    run("test.jsonl --vocabulary train.vocab.txt -o train.npz")
    assert (tmp_path / "train.vocab.txt").exists()
