"""Runs a script or a module after `lexloom.lark.install()`."""

import os
import runpy
import sys

from lexloom.lark import install

USAGE = """usage: python -m lexloom.lark SCRIPT [ARGUMENT…]
       python -m lexloom.lark -m MODULE [ARGUMENT…]

Runs a program as Python would, with every use of Lark in it on Lexloom."""


def main() -> None:
    match sys.argv[1:]:
        case ["-h" | "--help"]:
            print(USAGE)
        case ["-m", module, *arguments]:
            install()
            sys.argv[:] = [module, *arguments]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *arguments] if not script.startswith("-"):
            if not os.path.exists(script):
                print(f"error: there is no script {script!r}", file=sys.stderr)
                sys.exit(2)
            install()
            sys.argv[:] = [script, *arguments]
            # Python puts a script's folder first, where it has put the working folder for us.
            if not sys.flags.safe_path:
                sys.path[0] = os.path.dirname(os.path.realpath(script))
            runpy.run_path(os.path.abspath(script), run_name="__main__")
        case _:
            print(USAGE, file=sys.stderr)
            sys.exit(2)


if __name__ == "__main__":
    main()
