"""Runs a script or a module after `lexloom.lark.install()`."""

import builtins
import os
import pkgutil
import runpy
import sys
import types
from pathlib import Path
from typing import Any

from lexloom.lark import install

USAGE = """usage: python -m lexloom.lark SCRIPT [ARGUMENT…]
       python -m lexloom.lark -m MODULE [ARGUMENT…]

Runs a program as Python would, with every use of Lark in it on Lexloom."""

# This is what `python -m` calls. The public functions of `runpy` restore the old `__main__` when
# they return, and the program's threads and exit handlers could then no longer pickle its classes.
_run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def _new_main_module() -> dict[str, Any]:
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    vars(module)["__builtins__"] = builtins
    return vars(module)


def _run_script(script: str) -> None:
    is_package = pkgutil.get_importer(script) is not None
    # Python puts a script's folder first, where it has put the working folder for us.
    if not sys.flags.safe_path:
        del sys.path[0]
    if is_package or not sys.flags.safe_path:
        sys.path.insert(0, script if is_package else os.path.dirname(os.path.realpath(script)))
    names = _new_main_module()
    if is_package:
        _run_module_as_main("__main__", alter_argv=False)
    else:
        names["__file__"] = path = os.path.abspath(script)
        exec(compile(Path(path).read_bytes(), path, "exec"), names)


def main() -> None:
    match sys.argv[1:]:
        case ["-h" | "--help"]:
            print(USAGE)
        case ["-m", module, *arguments]:
            install()
            sys.argv[:] = ["-m", *arguments]
            _new_main_module()
            _run_module_as_main(module)
        case [script, *arguments] if not script.startswith("-"):
            if not os.path.exists(script):
                print(f"error: there is no script {script!r}", file=sys.stderr)
                sys.exit(2)
            install()
            sys.argv[:] = [script, *arguments]
            _run_script(script)
        case _:
            print(USAGE, file=sys.stderr)
            sys.exit(2)


if __name__ == "__main__":
    main()
