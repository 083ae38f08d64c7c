"""What this Python knows about characters; the native module asks when a pattern needs it."""

import codecs
import functools
import re
import unicodedata


def category(letter: str) -> list[tuple[int, int]]:
    """The inclusive ranges of code points that `\\w` or `\\d` matches."""
    # Unicode keeps letters and digits in its first four planes.
    return [(run.start(), run.end() - 1) for run in re.finditer(rf"\{letter}+", _planes(4))]


@functools.lru_cache(256)
def module_class(pattern: str) -> list[tuple[int, int]] | None:
    """The same for a class of the `regex` module, if that can read it."""
    import regex

    try:
        runs = regex.finditer(f"{pattern}+", _planes(17))
    except regex.error:
        return None
    return [(run.start(), run.end() - 1) for run in runs]


def _planes(count: int) -> str:
    units = bytearray(4 * 0x10000 * count)
    units[0::4] = bytes(range(256)) * 0x100 * count
    units[1::4] = b"".join(bytes([row]) * 256 for row in range(256)) * count
    units[2::4] = b"".join(bytes([plane]) * 0x10000 for plane in range(count))
    return codecs.utf_32_le_decode(units, "surrogatepass")[0]


def with_case(letters: str) -> str:
    return "".join(c for c in letters if c.lower() != c or c.upper() != c)


def named(name: str) -> int | None:
    try:
        return ord(unicodedata.lookup(name))
    except (KeyError, TypeError):
        return None


def fold(text: str, lowercase: bool, decomposes: bool, keeps_only_ascii: bool) -> str:
    text = text.lower() if lowercase else text
    is_kept = str.isascii if keeps_only_ascii else lambda c: not unicodedata.combining(c)
    return "".join(filter(is_kept, unicodedata.normalize("NFKD", text))) if decomposes else text
