"""Every command has an example, and shells can complete it."""

import re
import subprocess


def test_every_command_has_an_example(command):
    pending, leaves = [[]], 0
    while pending:
        text = command(*(words := pending.pop()), "--help")
        listed = re.search(r"^Commands:\n((?:  .*\n)+)", text, re.M)
        names = re.findall(r"^  (\w+)", listed[1], re.M) if listed else []
        pending += [[*words, name] for name in names if name != "help"]
        if not listed:
            leaves += 1
            assert f"lexloom {' '.join(words)}" in text.partition("Example")[2], words
    assert leaves > 12


def test_completions(command):
    ask = 'COMP_WORDS=(lexloom enc); COMP_CWORD=1; _lexloom lexloom enc lexloom; echo "$COMPREPLY"'
    script = command("completions", "bash") + ask
    assert (
        subprocess.run(["bash"], input=script, text=True, capture_output=True).stdout == "encode\n"
    )


def test_importing_leaves_the_large_libraries_alone(python):
    loaded = python("import sys, lexloom; print(*sys.modules)").split()
    assert {"numpy", "scipy", "sklearn", "lark", "huggingface_hub"}.isdisjoint(loaded)
