"""The running Python's Unicode data, which the native module asks for as it needs it.

The engines have Unicode tables of their own, but those may be of another version than Python's.
"""

import codecs
import functools
import re
import unicodedata


def category(letter: str) -> list[tuple[int, int]]:
    """The inclusive ranges of code points that `\\w` or `\\d`, given by its `letter`, matches."""
    # Unicode keeps letters and digits in its first four planes.
    return [(run.start(), run.end() - 1) for run in re.finditer(rf"\{letter}+", _planes(4))]


@functools.lru_cache(256)
def module_class(pattern: str) -> list[tuple[int, int]] | None:
    """The inclusive ranges that a class matches in the `regex` module, or `None` if it is bad."""
    import regex

    try:
        runs = regex.finditer(f"{pattern}+", _planes(17))
    except regex.error:
        return None
    return [(run.start(), run.end() - 1) for run in runs]


def _planes(count: int) -> str:
    """Every code point of the first planes, in order. Calling `chr` on each is far slower."""
    units = bytearray(4 * 0x10000 * count)
    units[0::4] = bytes(range(256)) * 0x100 * count
    units[1::4] = b"".join(bytes([row]) * 256 for row in range(256)) * count
    units[2::4] = b"".join(bytes([plane]) * 0x10000 for plane in range(count))
    return codecs.utf_32_le_decode(units, "surrogatepass")[0]


def with_case(letters: str) -> str:
    """Those of `letters` that change when they are put in lower or upper case."""
    return "".join(c for c in letters if c.lower() != c or c.upper() != c)


def named(name: str) -> int | None:
    """The code point that has this Unicode name."""
    try:
        return ord(unicodedata.lookup(name))
    except (KeyError, TypeError):
        # The `TypeError` is for the name of a sequence of characters.
        return None


def fold(text: str, lowercase: bool, decomposes: bool, keeps_only_ascii: bool) -> str:
    """Puts `text` in lower case and strips its accents, as scikit-learn's preprocessor does."""
    if lowercase:
        text = text.lower()
    if not decomposes:
        return text
    decomposed = unicodedata.normalize("NFKD", text)
    if keeps_only_ascii:
        return "".join(c for c in decomposed if c.isascii())
    return "".join(c for c in decomposed if not unicodedata.combining(c))
