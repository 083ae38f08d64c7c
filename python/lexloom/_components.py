"""The normalizer, model and other components of a tokenizer, as objects of `tokenizers`.

In that library, whoever holds a component can change it in place, and its tokenizer changes too.
Ours is compiled from the component's JSON. So it keeps a fingerprint of each component that it has
handed out or been given, and compiles again when one differs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lexloom._tokenizer import Tokenizer

NAMES = ("normalizer", "pre_tokenizer", "model", "post_processor", "decoder")

_MODULES = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pre_tokenizers",
    "model": "models",
    "post_processor": "processors",
    "decoder": "decoders",
}
# The attributes that can be set on each kind of model. A model's vocabulary cannot be changed.
_MODEL_SETTINGS = {
    "BPE": (
        "byte_fallback continuing_subword_prefix dropout end_of_word_suffix fuse_unk"
        " ignore_merges unk_token"
    ).split(),
    "Unigram": ["alpha"],
    "WordLevel": ["unk_token"],
    "WordPiece": ["continuing_subword_prefix", "max_input_chars_per_word", "unk_token"],
}
_EMPTY_MODEL = '{"type": "WordLevel", "vocab": {}, "unk_token": ""}'


def check(name: str, component: Any) -> None:
    """Raises `TypeError` unless `tokenizers` would take `component` as its attribute `name`."""
    if component is None and name != "model":
        return
    module = f"tokenizers.{_MODULES[name]}"
    if not any(base.__module__ == module for base in type(component).__mro__):
        raise TypeError(
            f"a {name} must come from {module}, and {type(component).__name__} does not"
        )


def to_json(name: str, component: Any) -> bytes:
    """The component as `tokenizer.json` has it."""
    if component is None:
        return b"null"
    if name == "model" and getattr(component, "alpha", None):
        raise ValueError("sampling from a Unigram model is not supported")
    try:
        return bytes(component.__getstate__())
    except Exception as error:
        raise ValueError(f"a {name} that is written in Python is not supported") from error


def from_json(name: str, json: str) -> Any:
    """Makes the object for a component, by having `tokenizers` load a file that holds it."""
    if json == "null":
        return None
    try:
        import tokenizers
    except ModuleNotFoundError as error:
        message = f"the {name} is an object of `tokenizers`: pip install 'tokenizers==0.23.*'"
        raise AttributeError(message) from error
    fields = {"version": '"1.0"', "model": _EMPTY_MODEL, name: json}
    text = ", ".join(f'"{key}": {value}' for key, value in fields.items())
    try:
        return getattr(tokenizers.Tokenizer.from_str(f"{{{text}}}"), name)
    except Exception as error:
        raise AttributeError(f"`tokenizers` cannot read this {name}: {error}") from error


def fingerprint(name: str, component: Any) -> bytes:
    """Bytes that change whenever the component does.

    Each call of a tokenizer asks for them, so they leave out vocabularies and tables.
    """
    kind = type(component).__name__
    if name == "model" and kind in _MODEL_SETTINGS:
        return repr([getattr(component, key, None) for key in _MODEL_SETTINGS[kind]]).encode()
    if name == "normalizer" and kind == "Sequence":
        return b"[%b]" % b",".join(fingerprint(name, member) for member in component)
    if kind == "Precompiled":
        # It has no settings. The sample tells SentencePiece's tables apart, should one be swapped.
        return b"table " + str(component.normalize_str("A\t\ufb01\uff5e\x01")).encode()
    return to_json(name, component)


class Component:
    """An attribute of `Tokenizer` that holds a component."""

    def __init__(self, summary: str) -> None:
        self.__doc__ = f"{summary} It is an object of `tokenizers`, to replace or change in place."

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, tokenizer: Tokenizer | None, owner: type | None = None) -> Any:
        if tokenizer is None:
            return self
        if self._name not in held(tokenizer):
            try:
                json = tokenizer._component(self._name)
            except ValueError as error:
                raise AttributeError(str(error)) from None
            watch(tokenizer, self._name, from_json(self._name, json))
        return held(tokenizer)[self._name]

    def __set__(self, tokenizer: Tokenizer, component: Any) -> None:
        name = self._name
        check(name, component)
        _install(tokenizer, name, component)
        held(tokenizer)[name] = component
        if name == "normalizer":
            tokenizer._renormalize_added()


def held(tokenizer: Tokenizer) -> dict[str, Any]:
    """The components that were handed out or given, by name."""
    components: dict[str, Any] = vars(tokenizer).setdefault("_components", {})
    return components


def watch(tokenizer: Tokenizer, name: str, component: Any) -> None:
    """Has the tokenizer follow changes to `component`, unless it follows another of this name."""
    if held(tokenizer).setdefault(name, component) is component:
        tokenizer._init_fingerprint(name, fingerprint(name, component))


def follow(tokenizer: Tokenizer) -> None:
    """Installs each component that was changed in place."""
    for name, component in held(tokenizer).copy().items():
        if not tokenizer._has_fingerprint(name, fingerprint(name, component)):
            _install(tokenizer, name, component)


def _install(tokenizer: Tokenizer, name: str, component: Any) -> None:
    # The fingerprint is taken before the JSON. If another thread changes the component between
    # the two, the stored fingerprint is out of date, and the next call installs it again.
    before = fingerprint(name, component)
    tokenizer._set_component(name, to_json(name, component), before)
