"""The tokenizers beside their peers. Each figure comes from a new process."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import hf_hub_download
from timing import COMMAND, race

HERE = Path(__file__).parent
# `tokenizers` 1.0 cannot be installed beside 0.23, which the tests need.
PEER_FOLDER = HERE / "target/subword-peers"
PEERS = ["tokenizers 1.0", "tokie", "gigatoken", "fastokens", "kitoken", "tiktoken"]
PACKAGES = ["tokenizers==1.0.*", "tokie", "gigatoken", "fastokens", "kitoken", "tiktoken"]
# Each model's name on the hub, and its target for ids.
MODELS = {
    "gpt2": ("openai-community/gpt2", 2),
    "SmolLM2": ("HuggingFaceTB/SmolLM2-135M-Instruct", 2),
    "bert": ("google-bert/bert-base-uncased", 4),
    "mbert": ("google-bert/bert-base-multilingual-cased", 4),
    "xlm-r": ("FacebookAI/xlm-roberta-base", 4),
    "t5": ("google-t5/t5-small", 4),
}
TEXTS = ["english", "multi", "c"]
SIZE = 16_000_000
ROUNDS = 3


def run(library: str, model: str, text: Path, work: str, threads: int) -> dict[str, float]:
    """Gives nothing if the library cannot load the model."""
    is_installed = library in ("lexloom", "tokenizers 0.23")
    done = subprocess.run(
        [sys.executable, HERE / "subword_run.py", library, model, text, work],
        env=os.environ
        | {"OPENBLAS_NUM_THREADS": "1"}
        | ({} if is_installed else {"PYTHONPATH": str(PEER_FOLDER)}),
        preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads]),
        capture_output=True,
    )
    if is_installed and done.returncode:
        sys.exit(done.stderr.decode())
    return {} if done.returncode else dict(json.loads(done.stdout))


def cell(
    model: str, peers: list[str], text: Path, work: str, threads: int, figure: str
) -> dict[str, float]:
    """Each library's best. A peer far behind the best of them is not run again."""
    best: dict[str, float] = {}
    libraries, checksum = ["lexloom", *peers], None
    for _ in range(ROUNDS if text.stat().st_size < 2 * SIZE else 1):
        for library in libraries:
            if figure in (found := run(library, model, text, work, threads)):
                best[library] = min(found[figure], best.get(library, float("inf")))
                checksum = checksum or found.get("checksum")
                if found.get("checksum") != checksum:
                    print(
                        f"{library} gives other ids for {text.name} with {model}", file=sys.stderr
                    )
        least = min((best[peer] for peer in peers if peer in best), default=0)
        libraries = [
            "lexloom",
            *(peer for peer in peers if best.get(peer, 2 * least) < 1.25 * least < 1.25),
        ]
    return best


def make_texts(corpora: Path, folder: Path) -> None:
    for name in TEXTS:
        with (corpora / f"{name}.txt").open("rb") as file:
            (folder / name).write_text(file.read(SIZE).decode(errors="ignore"))
    words = (corpora / "words.txt").read_text().split()
    random.Random(1).shuffle(words)
    (folder / "unique").write_text(" ".join(words).encode()[:SIZE].decode(errors="ignore"))
    everything = b"".join(
        (corpora / f"{name}.txt").read_bytes() for name in [*TEXTS, "json", "arabic", "words"]
    )
    (folder / "mixed").write_text(everything[:200_000_000].decode(errors="ignore"))


def main(corpora: Path, folder: Path, wanted: list[str]) -> None:
    if not PEER_FOLDER.exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--target", PEER_FOLDER, *PACKAGES],
            check=True,
        )
    make_texts(corpora, folder)
    paths = {name: hf_hub_download(hub, "tokenizer.json") for name, (hub, _) in MODELS.items()}
    (folder / "probe").write_text("A first look.")
    able = {
        name: [peer for peer in PEERS if run(peer, path, folder / "probe", "ids", 1)]
        for name, path in paths.items()
    }
    # By model, the peers that have come within half of the best one's speed on ids.
    close: dict[str, set[str]] = {name: set() for name in MODELS}

    def row(
        title: str,
        text: str,
        work: str,
        show: Callable[[float], str],
        target: float | None = None,
        threads: int = 2,
        figure: str | None = None,
        peers: list[str] | None = None,
    ) -> None:
        if wanted and not any(word in title for word in wanted):
            return
        cells = []
        for name, (_, ids_target) in MODELS.items():
            rivals = peers or (
                sorted(close[name]) if text == "mixed" and close[name] else able[name]
            )
            best = cell(paths[name], rivals, folder / text, work, threads, figure or work)
            ours, (least, peer) = (
                best.pop("lexloom"),
                min((time, peer) for peer, time in best.items()),
            )
            if work == "ids" and text in TEXTS:
                close[name] |= {peer for peer, time in best.items() if time < 2 * least}
            ratio = f"{least / ours:.1f}x"
            ratio = f"**{ratio}**" if least / ours < (target or ids_target) else ratio
            cells.append(f"{show(ours)}, {ratio} {peer.replace('tokenizers ', '')}")
        print(
            f"| {title} | {f'{target}x' if target else '2x, 4x'} | {' | '.join(cells)} |",
            flush=True,
        )

    def rate(size: int) -> Callable[[float], str]:
        return lambda seconds: f"{size / 1e6 / seconds:.0f}"

    print(f"| work | target | {' | '.join(MODELS)} |\n|{'---|' * (2 + len(MODELS))}")
    for text in TEXTS:
        row(f"ids, {text}, two threads, MB/s", text, "ids", rate(SIZE))
        row(f"ids, {text}, one thread, MB/s", text, "ids", rate(SIZE), threads=1)
    row("ids, 200 MB, MB/s", "mixed", "ids", rate(200_000_000))
    row("no repeated words, MB/s", "unique", "ids", rate(SIZE), 1)
    for text in TEXTS:
        row(f"100 characters, {text}, µs", text, "one", lambda seconds: f"{seconds * 1e6:.1f}", 2)
    row("offsets, multi, MB/s", "multi", "offsets", rate(SIZE), 2, peers=["tokie"])
    row(
        "offsets against 0.23, multi, MB/s",
        "multi",
        "offsets",
        rate(SIZE),
        20,
        peers=["tokenizers 0.23"],
    )
    for peer, target in (("tokie", 2), ("tokenizers 0.23", 20)):
        row("ids and offsets as lists, MB/s", "multi", "listed", rate(SIZE), target, peers=[peer])
    row("decode, multi, MB/s", "multi", "decode", rate(SIZE), 2)
    row(
        "load and first call, ms",
        "probe",
        "ids",
        lambda seconds: f"{seconds * 1e3:.0f}",
        2,
        figure="load",
    )
    row(
        "memory after 200 MB, MB",
        "mixed",
        "memory",
        lambda size: f"{size / 1e6:.0f}",
        1,
        peers=["tokenizers 1.0"],
    )

    def command(path: str) -> Callable[[], object]:
        return lambda: subprocess.run(
            [COMMAND, "encode", path, folder / "mixed", "-o", folder / "ids.npy"], check=True
        )

    times = race({name: command(path) for name, path in paths.items()}, rounds=1)
    rates = " | ".join(map(rate(200_000_000), times.values()))
    print(f"| `lexloom encode`, 200 MB of lines to `.npy`, MB/s | | {rates} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch), sys.argv[2:])
