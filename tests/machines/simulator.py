"""Runs the core under Icarus Verilog."""

import subprocess
from pathlib import Path

TOKEN, END, NO_MATCH, NOT_UTF8, OVERRUN, BAD_STACK = range(6)


def simulate(folder, core, jobs, **parameters):
    """Loads each job's image and sends its texts. Gives each text's outputs, the clocks outside
    loading, and whether an image was too large."""
    # The first digit of a step tells bench.v what it is: 0 a byte, 1 the end of a text, 2 a load.
    steps = []
    for image, texts in jobs:
        steps += ["2" + line for line in image.split()]
        for text in texts:
            steps += [f"{byte:025x}" for byte in text] + ["1" + "0" * 24]
    (folder / "steps.hex").write_text("\n".join(steps))
    (folder / "core.v").write_text(core)
    settings = [
        f"-Pbench.{name}={value}" for name, value in (parameters | {"STEPS": len(steps)}).items()
    ]
    bench = Path(__file__).with_name("bench.v")
    subprocess.run(["iverilog", "-g2005", *settings, bench, "core.v"], cwd=folder, check=True)
    printed = subprocess.run(["vvp", "-n", "a.out"], cwd=folder, check=True, capture_output=True)
    *rows, (clocks, too_large) = [
        tuple(map(int, line.split())) for line in printed.stdout.splitlines()
    ]
    outputs = [[]]
    for row in rows:
        if row[0] == END:
            outputs.append([])
        else:
            outputs[-1].append(row)
    return outputs[:-1], clocks, too_large
