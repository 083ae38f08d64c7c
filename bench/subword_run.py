"""Times one library on one tokenizer and one text, in a process of its own, and prints the figures.

subword_run.py LIBRARY TOKENIZER.json TEXT WORK…
"""

import gc
import json
import sys
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

DOCUMENT = 2000


class Library(NamedTuple):
    """Each library's fastest way to do each job, without special tokens."""

    load: Callable[[str], Any]
    one: Callable[[Any, str], Any]
    batch: Callable[[Any, list[str]], Any]
    # The ids in the result of `batch`, which is not timed.
    flatten: Callable[[Any], Iterable[int]]
    decode: Callable[[Any, list[list[int]]], Any]
    offsets: Callable[[Any, list[str]], Any] | None = None


def load_tiktoken(path: str) -> Any:
    """Its own format is not being timed, so it gets the file's tokens as ranks."""
    spec = json.loads(Path(path).read_bytes())
    assert spec["pre_tokenizer"]["type"] == "ByteLevel"
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = sorted({*range(256)} - {*printable})
    byte = {chr(b): b for b in printable} | {chr(256 + n): b for n, b in enumerate(others)}
    ranks = {bytes(byte[c] for c in token): id for token, id in spec["model"]["vocab"].items()}
    pattern = import_module("tiktoken_ext.openai_public").r50k_pat_str
    return import_module("tiktoken").Encoding(
        "", pat_str=pattern, mergeable_ranks=ranks, special_tokens={}
    )


def library(name: str) -> Library:
    module = import_module(name.split()[0])
    listed = lambda encodings: chain.from_iterable(encoding.ids for encoding in encodings)  # noqa: E731
    decode_batch = lambda tk, ids: tk.decode_batch(ids)  # noqa: E731
    decode_each = lambda tk, ids: [tk.decode(some) for some in ids]  # noqa: E731
    match name:
        case "lexloom":
            return Library(
                module.Tokenizer.from_file,
                lambda tk, text: tk.encode(text, add_special_tokens=False).ids,
                lambda tk, texts: tk.encode_arrays(texts, False),
                lambda result: result[0],
                decode_batch,
                lambda tk, texts: tk.encode_arrays(texts, False, offsets=True),
            )
        case "tokenizers 0.23":
            return Library(
                module.Tokenizer.from_file,
                lambda tk, text: tk.encode(text, add_special_tokens=False).ids,
                lambda tk, texts: tk.encode_batch_fast(texts, add_special_tokens=False),
                listed,
                decode_batch,
                lambda tk, texts: tk.encode_batch(texts, add_special_tokens=False),
            )
        case "tokenizers 1.0":
            return Library(
                lambda path: module.Tokenizer.from_file(path).compile(),
                lambda tk, text: tk.encode(text, add_special_tokens=False).ids,
                lambda tk, texts: tk.encode_batch(texts, add_special_tokens=False),
                listed,
                decode_each,
            )
        case "tokie":
            return Library(
                module.Tokenizer.from_json,
                lambda tk, text: tk.encode(text, False).ids,
                lambda tk, texts: tk.encode_batch_flat(texts, False),
                lambda result: result[0],
                decode_batch,
                lambda tk, texts: [tk.encode_with_offsets(text, False) for text in texts],
            )
        case "gigatoken":
            return Library(
                module.Tokenizer,
                lambda tk, text: tk.encode(text),
                lambda tk, texts: tk.encode_batch(texts),
                lambda result: import_module("awkward").flatten(result).to_numpy(),
                lambda tk, ids: [tk.decode(some).decode(errors="replace") for some in ids],
            )
        case "fastokens":
            return Library(
                import_module("fastokens._native").Tokenizer.from_file,
                lambda tk, text: tk.encode(text).ids,
                lambda tk, texts: tk.encode_batch_flat(texts),
                lambda result: np.frombuffer(result[0], np.uint32),
                decode_batch,
            )
        case "kitoken":
            return Library(
                module.Kitoken.from_tokenizers_file,
                lambda tk, text: tk.encode(text, True),
                lambda tk, texts: tk.encode_all(texts, True),
                chain.from_iterable,
                lambda tk, ids: [text.decode(errors="replace") for text in tk.decode_all(ids)],
            )
    return Library(
        load_tiktoken,
        lambda tk, text: tk.encode_ordinary(text),
        lambda tk, texts: [*map(tk.encode_ordinary, texts)],
        chain.from_iterable,
        decode_each,
    )


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = perf_counter()
    result = work(*arguments)
    return perf_counter() - start, result


def resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


def cut(text: str, length: int) -> list[str]:
    return [text[at : at + length] for at in range(0, len(text), length)]


def measure(name: str, model: str, path: str, work: str) -> dict[str, Any]:
    """Python keeps a string's UTF-8 once it is asked for, so each pass gets new strings too."""
    tool, text = library(name), Path(path).read_text()
    if name == "gigatoken":
        import_module("awkward")
    documents = cut(text[:2_000_000], 100) if work == "one" else cut(text, DOCUMENT)
    del text
    gc.collect()
    gc.disable()
    before = resident()
    load, tk = timed(tool.load, model)
    load += timed(tool.one, tk, "Hello, world.")[0]
    if work == "one":
        seconds, _ = timed(lambda: [None for text in documents if tool.one(tk, text) is None])
        return {"one": seconds / len(documents), "load": load}
    if work == "offsets":
        return {"offsets": timed(tool.offsets, tk, documents)[0]} if tool.offsets else {}
    if work == "listed":
        if name == "tokie":
            assert tool.offsets
            encodings = partial(tool.offsets, tk, documents)
        else:
            encodings = partial(tk.encode_batch, documents, add_special_tokens=False)
        return {"listed": timed(lambda: [(one.ids, one.offsets) for one in encodings()])[0]}
    if work == "memory":
        for at in range(0, len(documents), 8000):
            tool.batch(tk, [text[:1] + text[1:] for text in documents[at : at + 8000]])
        return {"memory": resident() - before}
    seconds, result = timed(tool.batch, tk, documents)
    ids = tool.flatten(result)
    ids = np.asarray(ids, np.uint32) if isinstance(ids, np.ndarray) else np.fromiter(ids, np.uint32)
    if work == "decode":
        lists = [ids[at : at + 500].tolist() for at in range(0, len(ids), 500)]
        return {"decode": timed(tool.decode, tk, lists)[0]}
    return {"ids": seconds, "load": load, "checksum": zlib.crc32(ids.tobytes())}


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
