"""Subword tokenizers, with the names of `tokenizers`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import (
    TYPE_CHECKING,
    Any,
    NamedTuple,
    NoReturn,
    Protocol,
    Self,
    TypedDict,
    TypeVar,
    Unpack,
)

from lexloom import _components, _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

T = TypeVar("T")
Path = str | os.PathLike[str]

_STRATEGIES = ("longest_first", "only_first", "only_second")
_DIRECTIONS = ("right", "left")
_NO_TRAINING = "Lexloom does not train: train with `tokenizers`, and load the file that it saves"


class _Flagged(Protocol):
    """Our `AddedToken`, or that of `tokenizers`."""

    @property
    def content(self) -> str: ...


class AddedToken(NamedTuple):
    """A token that is found in the text before the model sees it."""

    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    # Unless it is given, a token is normalized if it is not special.
    normalized: bool | None = None
    special: bool = False

    def __str__(self) -> str:
        return self.content

    def __eq__(self, other: object) -> bool:
        """It also equals an `AddedToken` of `tokenizers` that has the same settings."""
        if not isinstance(other, tuple) and hasattr(other, "single_word"):
            return _fields(self, False) == _fields(other, False)
        return tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)


class Options(TypedDict, total=False):
    """What every way of loading takes."""

    numbers: str | None
    unknown_characters: bool


def _choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(choices)}")
    return choices.index(value)


def _fields(token: Any, is_special: bool) -> tuple[str, bool, bool, bool, bool, bool]:
    if isinstance(token, str):
        token = AddedToken(token)
    elif not hasattr(token, "content"):
        raise TypeError(f"expected a str or an AddedToken, not {type(token).__name__}")
    elif is_special and not isinstance(token, AddedToken):
        # As `tokenizers` does. Its tokens show their default for `normalized` only after this.
        token.special = True
    special = is_special or token.special
    normalized = not special if token.normalized is None else token.normalized
    return token.content, token.single_word, token.lstrip, token.rstrip, normalized, special


async def _on_a_thread(call: Callable[..., T], *arguments: Any) -> T:
    # Importing it takes longer than importing all of this package.
    import asyncio

    return await asyncio.to_thread(call, *arguments)


class Tokenizer(_native.Tokenizer):
    """Turns text into the ids of a model's vocabulary, and back.

    Make one with a `from_` method, or from one of `tokenizers.models`.
    """

    normalizer = _components.Component()
    pre_tokenizer = _components.Component()
    model = _components.Component()
    post_processor = _components.Component()
    decoder = _components.Component()
    _follow_components = _components.follow

    def __new__(cls, model: Any, _settings: Any = None) -> Self:
        if _settings is not None:
            # Loading and unpickling give a file's path or contents, and how to read it.
            return super().__new__(cls, model, _settings)
        _components.check("model", model)
        file = b'{"version": "1.0", "model": %b}' % _components.to_json("model", model)
        tokenizer = super().__new__(cls, file, ("exact json", False, "", [], None, False))
        _components.watch(tokenizer, "model", model)
        return tokenizer

    @classmethod
    def _load(
        cls,
        source: Path | bytes,
        kind: str,
        lowercase: bool = False,
        pattern: str = "",
        special_tokens: Mapping[str, int] | None = None,
        *,
        numbers: str | None = None,
        unknown_characters: bool = False,
    ) -> Self:
        specials = list((special_tokens or {}).items())
        return cls(source, (kind, lowercase, pattern, specials, numbers, unknown_characters))

    @classmethod
    def from_file(cls, path: Path, **options: Unpack[Options]) -> Self:
        """Reads a `tokenizer.json`."""
        return cls._load(os.fsdecode(path), "json", **options)

    @classmethod
    def from_str(cls, json: str, **options: Unpack[Options]) -> Self:
        """Reads the text of a `tokenizer.json`."""
        return cls._load(json.encode(), "json", **options)

    @classmethod
    def from_buffer(cls, buffer: bytes, **options: Unpack[Options]) -> Self:
        """Reads the bytes of a `tokenizer.json`."""
        return cls._load(memoryview(buffer).tobytes(), "json", **options)

    @classmethod
    def from_pretrained(
        cls,
        identifier: Path,
        revision: str = "main",
        token: str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Reads the `tokenizer.json` of a model on the hub, or of a folder."""
        if os.path.isdir(identifier):
            return cls.from_file(os.path.join(identifier, "tokenizer.json"), **options)
        try:
            from huggingface_hub import hf_hub_download
        except ModuleNotFoundError as error:
            error.add_note("from_pretrained needs huggingface_hub: pip install 'lexloom[hub]'")
            raise
        name = os.fspath(identifier)
        path = hf_hub_download(name, "tokenizer.json", revision=revision, token=token)
        return cls.from_file(path, **options)

    @classmethod
    def from_vocab(
        cls, vocab: Path | Iterable[str], lowercase: bool | None = None, **options: Unpack[Options]
    ) -> Self:
        """BERT's tokenizer for a `vocab.txt`, or for its tokens in order.

        Unless `lowercase` is given, a `tokenizer_config.json` beside the file says how text is
        normalized. Without one, text keeps its case if the vocabulary has capitals.
        """
        kind = "inferred vocab" if lowercase is None else "vocab"
        if isinstance(vocab, str | os.PathLike):
            return cls._load(vocab, kind, bool(lowercase), **options)
        tokens = sorted(vocab, key=vocab.__getitem__) if isinstance(vocab, Mapping) else [*vocab]
        if isinstance(vocab, Mapping) and sorted(vocab.values()) != [*range(len(vocab))]:
            raise ValueError("the ids of a vocabulary must count from 0, without gaps")
        for token in tokens:
            if "\n" in token or token != token.rstrip():
                raise ValueError(f"{token!r} cannot be a line of a vocab.txt")
        lines = "".join(f"{token}\n" for token in tokens)
        return cls._load(lines.encode(), kind, bool(lowercase), **options)

    @classmethod
    def from_sentencepiece(cls, path: Path | bytes, **options: Unpack[Options]) -> Self:
        """Reads a SentencePiece `.model`, given its path or its bytes."""
        return cls._load(path, "sentencepiece", **options)

    @classmethod
    def from_tiktoken(
        cls,
        path: Path | bytes,
        pattern: str,
        special_tokens: Mapping[str, int] | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Reads tiktoken's ranks. `pattern` splits the text, or names an encoding, which brings its
        own pattern and special tokens.

        A text that spells a special token stays text, unless `encode_special_tokens` is set to
        `False`.
        """
        return cls._load(path, "named tiktoken", False, pattern, special_tokens, **options)

    encode_batch_fast = _native.Tokenizer.encode_batch

    async def async_encode(
        self,
        sequence: Any,
        pair: Any = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> _native.Encoding:
        """`encode`, on another thread."""
        return await _on_a_thread(self.encode, sequence, pair, is_pretokenized, add_special_tokens)

    async def async_encode_batch(
        self, input: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[_native.Encoding]:
        """`encode_batch`, on another thread."""
        return await _on_a_thread(self.encode_batch, input, is_pretokenized, add_special_tokens)

    async_encode_batch_fast = async_encode_batch

    async def async_decode_batch(
        self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True
    ) -> list[str]:
        """`decode_batch`, on another thread."""
        return await _on_a_thread(self.decode_batch, sequences, skip_special_tokens)

    def train(self, files: Any, trainer: Any = None) -> NoReturn:
        """Not supported."""
        raise NotImplementedError(_NO_TRAINING)

    def train_from_iterator(
        self, iterator: Any, trainer: Any = None, length: int | None = None
    ) -> NoReturn:
        """Not supported."""
        raise NotImplementedError(_NO_TRAINING)

    def encode_padded(
        self, input: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> dict[str, NDArray[np.int64]]:
        """A padded batch as matrices, under the names that models take them by."""
        if self.padding is None:
            raise ValueError("a padded batch needs the token to pad with: call enable_padding")
        matrices = _native.stack(self.encode_batch(input, is_pretokenized, add_special_tokens))
        return dict(zip(("input_ids", "token_type_ids", "attention_mask"), matrices, strict=True))

    def decode_arrays(
        self, ids: Iterable[int], bounds: ArrayLike, skip_special_tokens: bool = True
    ) -> list[str]:
        """The texts of what `encode_arrays` gave."""
        _native.load_numpy()
        import numpy as np

        places = np.asarray(bounds).astype(np.int64, casting="same_kind")
        return self._decode_arrays(ids, places, skip_special_tokens)

    def add_tokens(self, tokens: Iterable[str | _Flagged]) -> int:
        """Adds tokens, or changes their flags. Gives for how many that changed anything."""
        return self._add_all(tokens, False)

    def add_special_tokens(self, tokens: Iterable[str | _Flagged]) -> int:
        """The same for tokens that decoding may skip."""
        return self._add_all(tokens, True)

    def _add_all(self, tokens: Iterable[str | _Flagged], are_special: bool) -> int:
        if isinstance(tokens, str | AddedToken):
            raise TypeError("expected a list of tokens, not one")
        return self._add([_fields(token, are_special) for token in tokens])

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        """The added tokens, by id."""
        return {id: AddedToken(*fields) for id, fields, _, _ in self._added()}

    def enable_truncation(
        self,
        max_length: int,
        stride: int = 0,
        strategy: str = "longest_first",
        direction: str = "right",
    ) -> None:
        """Cuts encodings to `max_length` tokens. The rest overflows, `stride` tokens repeated."""
        is_left = bool(_choice("direction", direction, _DIRECTIONS))
        self._truncate((max_length, stride, _choice("strategy", strategy, _STRATEGIES), is_left))

    def no_truncation(self) -> None:
        """Leaves encodings whole."""
        self._truncate(None)

    @property
    def truncation(self) -> dict[str, Any] | None:
        """The arguments of `enable_truncation`, if it is on."""
        if (fields := self._truncation()) is None:
            return None
        values = (*fields[:2], _STRATEGIES[fields[2]], _DIRECTIONS[fields[3]])
        return dict(zip(("max_length", "stride", "strategy", "direction"), values, strict=True))

    def enable_padding(
        self,
        direction: str = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
        pad_to_multiple_of: int | None = None,
    ) -> None:
        """Fills encodings up to `length`, or to the longest of their batch."""
        is_left = bool(_choice("direction", direction, _DIRECTIONS))
        self._pad((length, pad_to_multiple_of, pad_id, pad_token, pad_type_id, is_left))

    def no_padding(self) -> None:
        """Leaves encodings as long as they are."""
        self._pad(None)

    @property
    def padding(self) -> dict[str, Any] | None:
        """The arguments of `enable_padding`, if it is on."""
        if (fields := self._padding()) is None:
            return None
        names = ("length", "pad_to_multiple_of", "pad_id", "pad_token", "pad_type_id", "direction")
        return dict(zip(names, (*fields[:5], _DIRECTIONS[fields[5]]), strict=True))

    def to_str(self, pretty: bool = False) -> str:
        """The tokenizer as it now is, as the text of a `tokenizer.json`."""
        if not pretty:
            return self._json()
        import json
        import re

        # Numbers keep their spelling, since `tokenizers` can read two spellings one bit apart.
        marked = json.loads(self._json(), parse_float=lambda number: f"\ud800{number}")
        return re.sub('"\ud800([^"]*)"', r"\1", json.dumps(marked, ensure_ascii=False, indent=2))

    def save(self, path: Path, pretty: bool = True) -> None:
        """Writes a `tokenizer.json`, whole or not at all."""
        _native.write_file(path, self.to_str(pretty).encode())

    def __reduce__(self) -> tuple[Any, ...]:
        origin = self._origin()
        state = {
            "added": self._added(),
            "post_processor": self._component("post_processor"),
            "truncation": self._truncation(),
            "padding": self._padding(),
            "encode_special_tokens": self.encode_special_tokens,
        }
        return type(self), origin, state

    def __setstate__(self, state: dict[str, Any] | tuple[Any, ...]) -> None:
        if isinstance(state, tuple):
            self._set_first_state(*state)
            return
        self._set_added(state["added"])
        # A truncation is checked against the post-processor, which may have been set after it.
        self._set_component("post_processor", b"null", None)
        self._truncate(state["truncation"])
        self._set_component("post_processor", state["post_processor"].encode(), None)
        self._pad(state["padding"])
        self.encode_special_tokens = state["encode_special_tokens"]

    def _set_first_state(
        self, added: list[Any], truncation: Any, padding: Any, encode_special_tokens: bool
    ) -> None:
        """Takes the state that version 0.1.0 pickled."""
        self._add(added)
        self._truncate(truncation)
        self._pad(padding)
        self.encode_special_tokens = encode_special_tokens

    def __repr__(self) -> str:
        return f"<Tokenizer of {self.get_vocab_size()} tokens>"


Tokenizer.__module__ = AddedToken.__module__ = "lexloom"
