"""How `lexloom encode` reads its model, and what it makes of special tokens."""

import base64
import json
import shutil

import pytest
import tokenizers
from oracles import MODELS, T5, documents, download


@pytest.mark.parametrize("model", MODELS)
def test_a_document_that_spells_a_special_token(command, model):
    theirs = tokenizers.Tokenizer.from_file(download(model))
    special = {
        id: token.content
        for id, token in theirs.get_added_tokens_decoder().items()
        if token.special
    }
    spelt = [f"{token} a{token}b {token}" for token in special.values()]
    others = [" ".join(text.split()) for text in documents()[:40:4]]
    others = [text for text in others if not any(token in text for token in special.values())]

    def encode(*options):
        line = ["encode", download(model), "--no-special-tokens", *options]
        rows = command(*line, stdin="\n".join(spelt + others).encode()).splitlines()
        return [[*map(int, row.split())] for row in rows]

    expected = [e.ids for e in theirs.encode_batch(spelt + others, add_special_tokens=False)]
    assert encode("--allow-special") == expected
    found = encode()
    assert found[len(spelt) :] == expected[len(spelt) :]
    for text, ids in zip(spelt, found, strict=False):
        # T5 has no token for "<".
        assert {special[id] for id in ids if id in special} <= ({"<unk>"} if model == T5 else set())
        if model != T5:
            assert theirs.decode(ids).replace(" ", "").lower() == text.replace(" ", "").lower()


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ({"type": "WordLevel", "unk_token": "?"}, "0"),
        ({"type": "BPE", "merges": [["<", "s"], ["<s", ">"]], "ignore_merges": True}, "4 3"),
    ],
)
def test_a_model_that_has_a_special_token_as_a_word(command, tmp_path, model, expected):
    vocab = {token: id for id, token in enumerate(["?", "<", "s", ">", "<s", "<s>"])}
    theirs = tokenizers.Tokenizer.from_str(json.dumps({"model": model | {"vocab": vocab}}))
    theirs.add_special_tokens(["<s>"])
    theirs.save(str(tmp_path / "tokenizer.json"))
    assert command("encode", tmp_path, stdin=b"<s>").strip() == expected
    assert command("encode", tmp_path, "--allow-special", stdin=b"<s>").strip() == "5"


def test_ranks(command, tmp_path):
    lines = (b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256))
    (path := tmp_path / "R50K_BASE.TIKTOKEN").write_bytes(b"".join(lines))
    text = b"<|endoftext|>"
    assert command("encode", path, stdin=text).split() == [*map(str, text)]
    assert command("encode", path, "--allow-special", stdin=text) == "50256\n"


def test_names_of_files(command, tmp_path):
    source = download(T5, "spiece.model")
    expected = command("encode", source, stdin=b"a cat")
    for name in ("tokenizer.model.v3", "tokenizer.model.v7m1", "llama-2.0.MODEL"):
        assert command("encode", shutil.copy(source, tmp_path / name), stdin=b"a cat") == expected
    (path := tmp_path / "vocab.TXT").write_text("[UNK]\nRome\nrome\n")
    assert command("encode", path, stdin=b"Rome") == "1\n"
    assert command("encode", path, "--lowercase", stdin=b"Rome") == "2\n"
