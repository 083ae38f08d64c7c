"""Every command has an example, and shells can complete it."""

import re
import subprocess


def test_every_command_has_an_example(command):
    pending = [[]]
    commands_checked = 0
    while pending:
        words = pending.pop()
        text = command(*words, "--help")
        if subcommands := re.search(r"^Commands:\n((?:  .*\n)+)", text, re.M):
            names = re.findall(r"^  (\w+)", subcommands[1], re.M)
            pending += [[*words, name] for name in names if name != "help"]
        else:
            assert f"lexloom {' '.join(words)}" in text.partition("Example")[2], words
            commands_checked += 1
    assert commands_checked > 12


def test_completions(command):
    ask = 'COMP_WORDS=(lexloom enc); COMP_CWORD=1; _lexloom lexloom enc lexloom; echo "$COMPREPLY"'
    script = command("completions", "bash") + ask
    done = subprocess.run(["bash"], input=script, text=True, capture_output=True)
    assert done.stdout == "encode\n"


def test_importing_leaves_the_large_libraries_alone(python):
    loaded = python("import sys, lexloom; print(*sys.modules)").split()
    assert {"numpy", "scipy", "sklearn", "lark", "huggingface_hub"}.isdisjoint(loaded)
