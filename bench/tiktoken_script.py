"""Pre-training data the usual way: tiktoken_script.py RANKS PATTERN IN.jsonl.zst OUT.bin"""

import base64
import io
import json
import sys
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import tiktoken
import zstandard

ranks, pattern, source, target = sys.argv[1:]
pairs = map(bytes.split, Path(ranks).read_bytes().splitlines())
tokens = {base64.b64decode(token): int(rank) for token, rank in pairs}
encoding = tiktoken.Encoding("gpt2", pat_str=pattern, mergeable_ranks=tokens, special_tokens={})


def encode(lines: list[bytes]) -> bytes:
    ids = []
    for line in lines:
        ids += encoding.encode_ordinary(json.loads(line)["text"])
        ids.append(len(tokens))
    return np.array(ids, np.uint16).tobytes()


with (
    get_context("fork").Pool() as pool,
    io.BufferedReader(zstandard.open(source, "rb")) as file,
    open(target, "wb") as out,
):
    out.writelines(pool.imap(encode, iter(lambda: file.readlines(1 << 20), [])))
