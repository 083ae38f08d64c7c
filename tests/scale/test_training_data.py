"""Files of ids, read as nanoGPT and Megatron read them."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tokenizers
from huggingface_hub import hf_hub_download

END = "<|endoftext|>"


@pytest.fixture(scope="module")
def gpt2():
    return hf_hub_download("openai-community/gpt2", "tokenizer.json")


@pytest.fixture(scope="module")
def expected(gpt2, texts):
    return [[*e.ids, 50256] for e in tokenizers.Tokenizer.from_file(gpt2).encode_batch(texts)]


@pytest.fixture
def run(command, texts, tmp_path):
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    return lambda *arguments, **options: command(*arguments, cwd=tmp_path, **options)


@pytest.fixture(scope="module")
def megatron():
    """The one module of megatron-core that has the format. The rest needs PyTorch."""
    package = Path(__file__).parents[2] / "target/megatron"
    if not package.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", package]
        subprocess.run([*pip, "megatron-core"], check=True)
    core = mock.MagicMock()
    core.utils.data.Dataset = object
    core.MultiStorageClientFeature.is_enabled.return_value = False
    core.maybe_msc.open = open
    core.is_object_storage_path.return_value = False
    names = ["utils", "msc_utils", "datasets.object_storage_utils"]
    stand_ins = dict.fromkeys(["torch", *(f"megatron.core.{name}" for name in names)], core)
    path = package / "megatron/core/datasets/indexed_dataset.py"
    spec = importlib.util.spec_from_file_location("indexed_dataset", path)
    with mock.patch.dict(sys.modules, stand_ins):
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def records(output):
    return [json.loads(line)["text"] for line in output.split("\n")[:-1]]


@pytest.mark.parametrize("dtype", [None, "uint32", "int32", "int64"])
def test_raw_ids(run, gpt2, expected, texts, tmp_path, dtype):
    options = ["--end", END, *(["--dtype", dtype] if dtype else [])]
    run("encode", gpt2, "in.jsonl", *options, "-o", "train.bin")
    ids = np.memmap(tmp_path / "train.bin", dtype or np.uint16, "r")
    assert np.array_equal(ids, np.concatenate(expected))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "train.bin"]
    decoded = run("decode", gpt2, "train.bin", *options, "--special-tokens", "-f", "jsonl")
    assert records(decoded) == texts
    if dtype:
        assert "pass --dtype" in run("decode", gpt2, "train.bin", "--end", END, status=1)


def test_large_files_go_there_and_back(run, model, texts):
    run("encode", model, *["in.jsonl"] * 12, "--end", "Ā", "-o", "train.bin")
    assert records(run("decode", model, "train.bin", "--end", "Ā", "-f", "jsonl")) == texts * 12
    assert records(run("decode", model, "train.bin", "-f", "jsonl")) == [
        "\0".join(texts * 12) + "\0"
    ]


def test_npy_takes_a_type_too(run, gpt2, expected, texts, tmp_path):
    for options, dtype in (([], np.uint32), (["--dtype", "uint16"], np.uint16)):
        run("encode", gpt2, "in.jsonl", "--end", END, *options, "-o", "ids.npy")
        ids, bounds = np.load(tmp_path / "ids.npy"), np.load(tmp_path / "ids.bounds.npy")
        assert ids.dtype == dtype
        assert [some.tolist() for some in np.split(ids, bounds[1:-1])] == expected
        assert records(run("decode", gpt2, "ids.npy", "--format", "jsonl")) == texts


def test_counting_tokens(run, gpt2, expected):
    total = sum(map(len, expected))
    assert run("encode", gpt2, "in.jsonl", "--count", "--end", END) == f"{total}\n"
    assert run("encode", gpt2, "in.jsonl", "--count") == f"{total - len(expected)}\n"


@pytest.mark.parametrize(("size", "raw", "indexed"), [(65536, "u2", "u2"), (65537, "u4", "i4")])
def test_the_default_type_is_the_smallest_that_fits(run, megatron, tmp_path, size, raw, indexed):
    (tmp_path / "v.txt").write_text("[UNK]\n" + "".join(f"w{id}\n" for id in range(1, size)))
    text = f"w1 w{size - 1}".encode()
    run("encode", "v.txt", "-o", "a.bin", stdin=text)
    assert np.fromfile(tmp_path / "a.bin", raw).tolist() == [1, size - 1]
    run("encode", "v.txt", "--megatron", "-o", "a.bin", stdin=text)
    dataset = megatron.IndexedDataset(str(tmp_path / "a"))
    assert (dataset[0].dtype, dataset[0].tolist()) == (indexed, [1, size - 1])
    if size > 65536:
        assert "65536 does not fit" in run("encode", "v.txt", "--dtype=uint16", "-oa.bin", status=1)


@pytest.mark.parametrize("dtype", ["uint16", "int32", "int64"])
def test_megatron_reads_and_writes_the_same(run, megatron, gpt2, expected, tmp_path, dtype):
    run("encode", gpt2, "in.jsonl", "--end", END, "--megatron", "--dtype", dtype, "-o", "ours.bin")
    dataset = megatron.IndexedDataset(str(tmp_path / "ours"))
    assert [dataset[row].tolist() for row in range(len(dataset))] == expected
    builder = megatron.IndexedDatasetBuilder(str(tmp_path / "theirs.bin"), getattr(np, dtype))
    for ids in expected:
        builder.add_document(ids, [len(ids)])
    builder.finalize(str(tmp_path / "theirs.idx"))
    for ending in ("bin", "idx"):
        ours, theirs = (tmp_path / f"{name}.{ending}" for name in ("ours", "theirs"))
        assert ours.read_bytes() == theirs.read_bytes()


def test_megatrons_documents_of_several_sentences_decode(run, megatron, gpt2, tmp_path):
    builder = megatron.IndexedDatasetBuilder(str(tmp_path / "a.bin"), np.int32)
    for ids, lengths in (([31373, 995, 13], [2, 1]), ([], []), ([31373], [1])):
        builder.add_document(ids, lengths)
    builder.finalize(str(tmp_path / "a.idx"))
    assert run("decode", gpt2, "a.bin", "a.idx") == "hello world.\n\nhello\n"
    index = (tmp_path / "a.idx").read_bytes()
    (tmp_path / "a.idx").write_bytes(index[:-1])
    assert "cut short" in run("decode", gpt2, "a.bin", status=1)


def test_shards_for_megatron(run, megatron, gpt2, expected, texts, tmp_path):
    run("encode", gpt2, "in.jsonl", "--end", END, "--megatron", "--shard-size", "99K", "-o", "out")
    paths = sorted(tmp_path.glob("out/*.bin"))
    datasets = [megatron.IndexedDataset(str(path.with_suffix(""))) for path in paths]
    assert len(datasets) > 2
    assert [data[row].tolist() for data in datasets for row in range(len(data))] == expected
    assert records(run("decode", gpt2, "out", "-f", "jsonl")) == texts


def test_options_that_do_not_fit(run, gpt2, tmp_path):
    for options, message in (
        ("--end </s> -o a.bin", f'special tokens include ["{END}"]'),
        ("--dtype uint16 -o a.txt", ".bin or .npy"),
        ("--dtype uint16", ".bin or .npy"),
        ("--megatron -o a", "ends in .bin"),
        ("--megatron --dtype uint32 -o a.bin", "no uint32"),
    ):
        assert message in run("encode", gpt2, "in.jsonl", *options.split(), status=1)
    (tmp_path / "a.idx").write_text("Another program's")
    run("encode", gpt2, "in.jsonl", "-o", "a.bin")
    assert (tmp_path / "a.idx").read_text() == "Another program's"
    (tmp_path / "b.bin").write_bytes(b"odd")
    assert "not a file of uint16" in run("decode", gpt2, "b.bin", status=1)
