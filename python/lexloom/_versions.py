"""Guards the adapters, which copy private behaviour of other libraries, against new releases."""

import re
import threading
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple


def release(version: str) -> tuple[int, ...]:
    """The numbers that a version starts with: `(1, 10, 0)` for `1.10.0rc1`."""
    found = re.match(r"\d+(\.\d+)*", version)
    return tuple(map(int, found[0].split("."))) if found else ()


class Tested(NamedTuple):
    """The releases of a library that the tests have passed with, both ends included."""

    module: str
    oldest: str
    newest: str

    def installed(self) -> str:
        return str(getattr(import_module(self.module), "__version__", "of unknown version"))

    def is_installed(self) -> bool:
        version = self.installed()
        is_final = re.fullmatch(r"[\d.]+", version) is not None
        return is_final and release(self.oldest) <= release(version) <= release(self.newest)


class Adapter:
    """Decides, once for the process, whether our code may stand in for a library's.

    `agrees` runs a small input through both, and is called only if a library is of an untested
    release. An exception from it counts as a difference.
    """

    def __init__(self, *libraries: Tested, agrees: Callable[[], bool]) -> None:
        self._libraries = libraries
        self._agrees = agrees
        self._is_usable: bool | None = None
        # These are plain data, because dill pickles an editable package with all its globals.
        self._comparing_threads: set[int] = set()
        # Popping is atomic, so only one thread gets to warn.
        self._unused_warnings = [RuntimeWarning]

    def is_usable(self) -> bool:
        """If not, the caller must run the library's own code. The first such answer warns."""
        if self._is_usable is not None:
            return self._is_usable
        if (thread := threading.get_ident()) in self._comparing_threads:
            # `agrees` is running our path, which asks this too.
            return True
        if all(library.is_installed() for library in self._libraries):
            self._is_usable = True
            return True
        # Threads that arrive together each compare: a fork could leave a lock held for ever.
        self._comparing_threads.add(thread)
        try:
            fault = None if self._agrees() else "its results differ on a sample"
        except Exception as error:
            fault = f"a sample raised {error!r}"
        finally:
            self._comparing_threads.discard(thread)
        if fault is None:
            self._is_usable = True
        else:
            self.disable(fault)
        return fault is None

    def disable(self, reason: str) -> None:
        """Leaves all work to the library from now on, and warns once."""
        self._is_usable = False
        try:
            category = self._unused_warnings.pop()
        except IndexError:
            return
        untested = [library for library in self._libraries if not library.is_installed()]
        names = " and ".join(
            f"{library.module} {library.installed()} (tested: {library.oldest} to {library.newest})"
            for library in untested or self._libraries
        )
        warnings.warn(
            f"Lexloom cannot stand in for {names}: {reason}. The library's own, slower code runs "
            "instead. Upgrade Lexloom, or install a tested release.",
            category,
            stacklevel=2,
        )
