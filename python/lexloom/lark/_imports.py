"""Finds the grammars that `%import` names, where Lark would."""

import errno
import os
import sys
from collections.abc import Iterable
from typing import Any

from lark.load_grammar import PackageResource, stdlib_loader


class Importer:
    """The callback through which the native reader of grammars loads imports."""

    def __init__(self, source_path: Any, import_paths: Iterable[Any]) -> None:
        self._import_paths = list(import_paths)
        # Where each source came from, in the order of reading.
        self._origins = [source_path]

    def __call__(self, importer: int, is_relative: bool, path: str) -> tuple[str, str]:
        """Returns the name and the text of `path`, for the source whose index is `importer`."""
        # Each place is a folder, or else one of Lark's loaders, which is a function.
        places = list(self._import_paths)
        base = None
        if is_relative:
            base = _folder(self._origins[importer])
            places.append(base)
        for place in [*places, stdlib_loader]:
            try:
                origin, text = place(base, path) if callable(place) else _read(place, path)
            except OSError:
                continue
            self._origins.append(origin)
            return display_name(origin), text
        raise FileNotFoundError(errno.ENOENT, "No such grammar to import", path)


def display_name(origin: Any) -> str:
    """The name of a source in messages."""
    name = "/".join(origin) if isinstance(origin, PackageResource) else str(origin)
    return "" if name == "<string>" else name.encode(errors="replace").decode()


def _folder(origin: Any) -> Any:
    """Where the relative imports of a source start. For a string, that is beside the script."""
    if isinstance(origin, PackageResource):
        return origin._replace(path=os.path.dirname(origin.path))
    if origin == "<string>":
        script = getattr(sys.modules["__main__"], "__file__", None)
        origin = script and os.path.abspath(script)
    return os.path.dirname(origin) if origin else os.getcwd()


def _read(folder: Any, path: str) -> tuple[str, str]:
    if isinstance(folder, PackageResource):
        raise FileNotFoundError(path)
    with open(os.path.join(folder, path), encoding="utf-8") as file:
        return file.name, file.read()
