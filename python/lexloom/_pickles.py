"""The form that Lexloom's objects take in a pickle.

It is a dictionary of named fields, with the number of its format under `"version"`. Version 1 had
no such form: it named a private method and gave it a tuple. Those methods remain, as migrations.
"""

from collections.abc import Mapping
from typing import Any

VERSION = 2


def pack(**fields: Any) -> dict[str, Any]:
    """The state of an object that has these fields."""
    return {"version": VERSION, **fields}


def unpack(state: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that `pack` was given."""
    fields = dict(state)
    if (version := fields.pop("version", None)) != VERSION:
        raise ValueError(
            f"this pickle has version {version}, and this Lexloom reads versions up to {VERSION}"
        )
    return fields
