"""Files that `tokenizers` 1.0 saves give what it gives."""

import json
import pickle
import subprocess
import sys

import lexloom
import pytest
import tokenizers
from oracles import GPT2, MODELS, PHRASES, T5, documents, download

# Changes a model and saves it, and prints what the saved file makes of some texts.
ORACLE = """
import json, pathlib, sys
from tokenizers import *
from tokenizers import normalizers, piece_normalizers, pre_tokenizers
source, change, folder = sys.argv[1:]
tk = Tokenizer.from_file(source)
exec(change)
tk.save(f"{folder}/tokenizer.json")
tk = Tokenizer.from_file(f"{folder}/tokenizer.json").compile()
encodings = [tk.encode(text) for text in json.loads(pathlib.Path(folder, "texts.json").read_text())]
rows = [[e.ids, e.type_ids, tk.decode(e.ids), tk.decode(e.ids, False)] for e in encodings]
print(json.dumps(rows))
"""
OWN_SPLIT = "tk.pre_tokenizer = pre_tokenizers.Split(Regex({!r}, syntax={!r}), 'isolated')"
CHANGES = [
    (GPT2, "tk.piece_normalizer = piece_normalizers.PrefixSpace()"),
    (GPT2, "tk.pre_tokenizer = None; tk.decoder = None"),
    (
        GPT2,
        "tk.add_tokens([AddedToken('wait', control=True),"
        " AddedToken('what', special=True, control=True)])",
    ),
    (GPT2, OWN_SPLIT.format(r"^.|\d{2}+|\w+", "oniguruma")),
    (GPT2, OWN_SPLIT.format(r"^.|\d{2}+|\w+", "fancy_regex")),
    (T5, "tk.piece_normalizer = piece_normalizers.Metaspace(prepend='first')"),
    (T5, "tk.piece_normalizer = piece_normalizers.Metaspace(); tk.pre_tokenizer = None"),
    (T5, "tk.truncation = Truncation(9); tk.padding = Padding(length=12)"),
]


@pytest.fixture(scope="session")
def release(pytestconfig):
    """A folder with `tokenizers` 1.0, which cannot be installed beside 0.23."""
    folder = pytestconfig.rootpath / "target" / "tokenizers-1.0"
    if not folder.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*install, "--target", folder, "tokenizers==1.0.*"], check=True)
    return str(folder)


@pytest.mark.parametrize(("model", "change"), [*((model, "") for model in MODELS), *CHANGES])
def test_a_saved_file(model, change, release, python, tmp_path):
    texts = [*documents()[::6], *PHRASES]
    (tmp_path / "texts.json").write_text(json.dumps(texts))
    expected = json.loads(python(ORACLE, download(model), change, tmp_path, PYTHONPATH=release))
    assert json.loads((tmp_path / "tokenizer.json").read_bytes())["version"] == "2.0"
    ours = lexloom.Tokenizer.from_pretrained(tmp_path)
    readers = [ours, pickle.loads(pickle.dumps(ours))]
    if "fancy_regex" in change:
        with pytest.raises(ValueError, match="no place for a pattern in the syntax of fancy-regex"):
            ours.to_str()
    else:
        readers.append(tokenizers.Tokenizer.from_str(ours.to_str()))
    for tk in readers:
        for text, wanted in zip(texts, expected, strict=True):
            found = tk.encode(text)
            assert [
                found.ids,
                found.type_ids,
                tk.decode(found.ids),
                tk.decode(found.ids, False),
            ] == wanted, text
