"""Draws each ratio of docs/benchmarks.md that has a target, into docs/pictures/speed.svg."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
# These rows compare Lexloom with itself, or count no time.
NO_PEER = re.compile(r"\| (one thread|in memory|list) \d|MB \||bytes a key|in shards")


def ratios(section: str) -> Iterator[tuple[float, bool]]:
    """Each ratio to a peer, and whether it misses its target."""
    for row in section.splitlines():
        cells = row.strip("| ").split(" | ")
        if not row.startswith("|") or NO_PEER.search(row):
            continue
        if models := re.findall(r", (\**)([\d.]+)x\** \S+ \|", row):
            yield from ((float(ratio), bool(bold)) for bold, ratio in models)
        elif len(cells) == 5 and re.fullmatch(r"[\d.]+x", cells[3]):
            yield float(cells[3][:-1]), "missed" in cells[4]
        elif len(cells) == 6 and (last := re.match(r"([\d.]+)x", cells[5])):
            yield float(last[1]), "missed" in cells[5]


def main() -> None:
    sections = (DOCS / "benchmarks.md").read_text().split("\n## ")[1:]
    parts = {text.split("\n")[0]: found for text in sections if (found := [*ratios(text)])}
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": ""})
    figure, jitter = Figure((8, 3.8), layout="constrained"), random.Random(1)
    axes = figure.subplots()
    for is_missed, marker, colour in [(False, "o", "#1f6fb2"), (True, "x", "#d1600b")]:
        points = [
            (ratio, line + jitter.uniform(-0.28, 0.28))
            for line, found in enumerate(parts.values())
            for ratio, misses in found
            if misses == is_missed
        ]
        label = "misses its target" if is_missed else "meets its target"
        axes.plot(*zip(*points, strict=True), marker, color=colour, markersize=4, label=label)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", xlabel="times as fast as the fastest peer, for each row")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(range(len(parts)), [*parts])
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(DOCS / "pictures/speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
