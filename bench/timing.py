"""Times rivals side by side, and prints a row for them."""

import gc
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

COMMAND = Path(__file__).parent.parent / "target/release/lexloom"


def race(
    rivals: dict[str, Callable[[], object]], rounds: int = 5, calls: int = 1
) -> dict[str, float]:
    """The least seconds that a call of each takes. They take turns, so a slow spell hits all."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, work in rivals.items():
            start = perf_counter()
            for _ in range(calls):
                work()
            best[name] = min(best[name], (perf_counter() - start) / calls)
    return best


def seconds(parse: Callable[[str], object], texts: list[str], rounds: int) -> float:
    """The least time for all texts. Each result is freed, but the collector sees the last."""
    best = float("inf")
    for _ in range(rounds):
        gc.collect()
        start = perf_counter()
        for text in texts:
            result = parse(text)
        gc.collect(0)
        best = min(best, perf_counter() - start)
        del result
    return best


def row(
    work: str, times: dict[str, float], target: float | None, show: Callable[[float], str]
) -> None:
    """Prints the first time against the fastest of the others."""
    (_, ours), *peers = times.items()
    peers.sort(key=lambda peer: peer[1])
    ratio = peers[0][1] / ours
    listed = ", ".join(f"{name} {show(time)}" for name, time in peers)
    goal = "" if target is None else f"{target:.2f}x" + " **missed**" * (ratio < target)
    print(f"| {work} | {show(ours)} | {listed} | {ratio:.2f}x | {goal} |", flush=True)


def rate(size: int) -> Callable[[float], str]:
    return lambda seconds: f"{size / 1e6 / seconds:.{int(size / seconds < 1e8)}f}"


def micros(seconds: float) -> str:
    return f"{seconds * 1e6:.1f}"
