"""Runs a `transformers` tokenizer on our engine."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from lexloom import _components, _pickles
from lexloom._tokenizer import AddedState, Tokenizer, added_token_fields
from lexloom._versions import Adapter, Tested

T = TypeVar("T")

# The methods that our tokenizer runs, besides `decode`.
_RUN_BY_THE_ENGINE = (
    "async_decode_batch async_encode_batch async_encode_batch_fast decode_batch encode encode_batch"
    " encode_batch_fast post_process"
).split()
# These changes are made to both tokenizers.
_SHARED_CHANGES = (
    "add_special_tokens add_tokens enable_padding enable_truncation no_padding no_truncation"
).split()
# After these, our tokenizer is made again from the original.
_TRAINING = ("train", "train_from_iterator")
# These methods of `transformers` hand the backend to native code, which refuses a stand-in.
_NEED_THE_ORIGINAL = ("parse_response", "get_response_parser")


class Backend:
    """Stands in for a `tokenizers.Tokenizer`.

    Our tokenizer, the engine, encodes and decodes. Everything else goes to the original, which is
    kept up to date, and is what gets saved and pickled.
    """

    _original: Any
    _engine: Tokenizer

    def __init__(self, original: Any) -> None:
        # Attributes that were set on the original object hide methods, as CLIP's `decode` does.
        vars(self).update(vars(original), _original=original, _engine=_engine_like(original))

    def decode(self, ids: Any, skip_special_tokens: bool = True) -> str:
        return self._engine.decode(ids, skip_special_tokens)

    def __getattr__(self, name: str) -> Any:
        if name in _RUN_BY_THE_ENGINE:
            return getattr(self._engine, name)
        found = getattr(self._original, name)
        if name in _components.NAMES:
            _components.watch(self._engine, name, found)
        elif name in _SHARED_CHANGES:
            return partial(self._change_both, name)
        elif name in _TRAINING:
            return partial(self._train, found)
        return found

    def _change_both(self, name: str, /, *given: Any, **named: Any) -> Any:
        result = getattr(self._original, name)(*given, **named)
        if name.endswith("_tokens") or name.startswith("no_"):
            getattr(self._engine, name)(*given, **named)
        else:
            # The original takes more spellings of its settings than ours, so they are read back.
            settings = getattr(self._original, name.removeprefix("enable_"))
            getattr(self._engine, name)(**settings)
        return result

    def _train(self, train: Callable[..., None], /, *given: Any, **named: Any) -> None:
        train(*given, **named)
        engine = _engine_like(self._original)
        for name in _components.held(self._engine):
            _components.watch(engine, name, getattr(self._original, name))
        vars(self)["_engine"] = engine

    def __setattr__(self, name: str, value: Any) -> None:
        is_setting = name in (*_components.NAMES, "encode_special_tokens")
        if is_setting:
            # If ours refuses it, neither has changed.
            setattr(self._engine, name, value)
        setattr(self._original, name, value)
        if not is_setting:
            vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        delattr(self._original, name)
        del vars(self)[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (_pickles.pack(original=self._original),)


def _engine_like(original: Any) -> Tokenizer:
    """Our tokenizer for the current state of a `tokenizers.Tokenizer`."""
    if getattr(original.model, "alpha", None):
        raise ValueError("sampling from a Unigram model is not supported")
    engine = Tokenizer._load(original.to_str().encode(), "exact json")
    engine.encode_special_tokens = original.encode_special_tokens
    # The JSON does not say what remains of the flags that a token was added with before.
    tokens = original.get_added_tokens_decoder()
    special = _ever_special(original, tokens)
    engine._set_added_states(
        [
            AddedState(id, added_token_fields(token), original.id_to_token(id), id in special)
            for id, token in tokens.items()
        ]
    )
    return engine


def _ever_special(original: Any, tokens: dict[int, Any]) -> set[int]:
    """The ids of the added tokens that `original` treats as special.

    A special token that was added again as an ordinary one is still treated as special. No
    attribute shows that, so this tries encoding and decoding it.
    """
    special = {id for id, token in tokens.items() if token.special}
    # Calling the class's methods bypasses any wrapper that was put on the object.
    plain = type(original)
    flag, truncation = original.encode_special_tokens, original.truncation

    def is_found(id: int, *, as_text: bool) -> bool:
        original.encode_special_tokens = as_text
        return id in plain.encode(original, tokens[id].content, add_special_tokens=False).ids

    def is_skipped(id: int) -> bool:
        if original.id_to_token(id) != tokens[id].content:
            return False
        return bool(plain.decode(original, [id]) != plain.decode(original, [id], False))

    try:
        original.no_truncation()
        for id in tokens.keys() - special:
            if is_skipped(id) or (not is_found(id, as_text=True) and is_found(id, as_text=False)):
                special.add(id)
    finally:
        original.encode_special_tokens = flag
        if truncation:
            original.enable_truncation(**truncation)
    return special


def _unpickle(state: dict[str, Any]) -> Any:
    return _backend_for(**_pickles.unpack(state))


def _backend_for(original: Any) -> Any:
    """A stand-in for `original`, unless the installed libraries would not agree with it.

    Pickles of version 1 call this directly.
    """
    return Backend(original) if _ADAPTER.is_usable() else original


def _unaccelerated(tokenizer: Any, name: str, *given: Any, **named: Any) -> Any:
    """Calls the method `name` on a shallow copy of `tokenizer` that has the original backend."""
    plain = object.__new__(type(tokenizer))
    backend = tokenizer._tokenizer
    vars(plain).update(vars(tokenizer), _tokenizer=getattr(backend, "_original", backend))
    return getattr(type(tokenizer), name)(plain, *given, **named)


def accelerate(tokenizer: T) -> T:
    """Makes `tokenizer`, of `transformers`, encode and decode with Lexloom, and returns it.

    It is changed in place. Its results stay the same, and it still saves and pickles.

    With an untested release of `transformers` or `tokenizers`, both ways are first compared on a
    sample. If they differ, the tokenizer is left as it is, with a warning.
    """
    original = getattr(tokenizer, "_tokenizer", None)
    if not hasattr(original, "to_str"):
        name = type(tokenizer).__name__
        raise TypeError(f"expected a `transformers` tokenizer backed by `tokenizers`, not {name}")
    if not isinstance(original, Backend) and _ADAPTER.is_usable():
        vars(tokenizer)["_tokenizer"] = Backend(original)
        for name in _NEED_THE_ORIGINAL:
            if hasattr(tokenizer, name):
                vars(tokenizer)[name] = partial(_unaccelerated, tokenizer, name)
    return tokenizer


def _agrees() -> bool:
    from lexloom._accelerate_sample import results, tokenizer

    return results(accelerate(tokenizer())) == results(tokenizer())


_ADAPTER = Adapter(
    Tested("transformers", "5.16.1", "5.27.1"),
    Tested("tokenizers", "0.23.3", "0.23.3"),
    agrees=_agrees,
)
