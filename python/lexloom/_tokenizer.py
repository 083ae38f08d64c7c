"""Subword tokenizers, with the names of `tokenizers`."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import (
    TYPE_CHECKING,
    Any,
    NamedTuple,
    NoReturn,
    ParamSpec,
    Protocol,
    Self,
    TypedDict,
    TypeVar,
    Unpack,
)

from lexloom import _components, _native, _pickles

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

P = ParamSpec("P")
T = TypeVar("T")
Path = str | os.PathLike[str]

_NO_TRAINING = "Lexloom does not train: train with `tokenizers`, and load the file that it saves"


class _AnyAddedToken(Protocol):
    """Our `AddedToken`, or that of `tokenizers`."""

    @property
    def content(self) -> str: ...


class AddedToken(NamedTuple):
    """A token that is found in the text before the model sees it.

    `content` is its text. With `single_word`, it matches only where no word character stands on
    either side. With `lstrip` and `rstrip`, a match includes the white space before and after it.
    With `normalized`, it is looked for after the text is normalized, which is the default unless it
    is `special`. Decoding may skip a special token.

    >>> from lexloom import AddedToken, Tokenizer
    >>> tokenizer = Tokenizer.from_vocab(["[UNK]", "snow"])
    >>> tokenizer.add_tokens([AddedToken("<br>", lstrip=True)])
    1
    >>> tokenizer.encode("snow <br>").tokens
    ['snow', ' <br>']
    """

    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool | None = None
    special: bool = False

    def __str__(self) -> str:
        return self.content

    def __eq__(self, other: object) -> bool:
        """It also equals an `AddedToken` of `tokenizers` that has the same settings."""
        if not isinstance(other, tuple) and hasattr(other, "single_word"):
            return added_token_fields(self) == added_token_fields(other)
        return tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)


class AddedState(NamedTuple):
    """An added token with what remains of the flags that it was added with before."""

    id: int
    token: tuple[str, bool, bool, bool, bool, bool]
    normal_form: str
    was_special: bool


class Options(TypedDict, total=False):
    """The options that every way of loading takes. `Tokenizer` describes them."""

    numbers: str | None
    unknown_characters: bool


def added_token_fields(
    token: Any, make_special: bool = False
) -> tuple[str, bool, bool, bool, bool, bool]:
    """The fields of a string or of either library's `AddedToken`, with defaults resolved."""
    if isinstance(token, str):
        token = AddedToken(token)
    elif not hasattr(token, "content"):
        raise TypeError(f"expected a str or an AddedToken, not {type(token).__name__}")
    elif make_special and not isinstance(token, AddedToken):
        # `tokenizers` changes the token too. Only then does it show its default for `normalized`.
        token.special = True
    special = make_special or token.special
    normalized = not special if token.normalized is None else token.normalized
    return token.content, token.single_word, token.lstrip, token.rstrip, normalized, special


async def _on_a_thread(call: Callable[..., T], *arguments: Any) -> T:
    # Importing `asyncio` takes longer than importing all of this package.
    import asyncio

    return await asyncio.to_thread(call, *arguments)


def _also_unpickles_version_1(new: Callable[P, T]) -> Callable[P, T]:
    """Lets `__new__` also take the two arguments of a version 1 pickle, unseen by `help`."""

    @functools.wraps(new)
    def wrapper(*arguments: Any, **named: Any) -> Any:
        if len(arguments) != 3:
            return new(*arguments, **named)
        cls, source, (name, lowercase, pattern, special_tokens, numbers, unknown) = arguments
        formats = {
            "inferred vocab": "vocab",
            "named tiktoken": "tiktoken",
            "tiktoken": "tiktoken 0.1.0",
        }
        return cls._load(
            source,
            formats.get(name, name),
            lowercase=lowercase if name == "vocab" else None,
            pattern=pattern,
            special_tokens=special_tokens,
            numbers=numbers,
            unknown_characters=unknown,
        )

    return wrapper


class Tokenizer(_native.Tokenizer):
    """Turns text into the ids of a model's vocabulary, and back.

    It has the attributes and methods of `tokenizers.Tokenizer`, and gives the same results. Make
    one with a `from_` method, or from a `model` of `tokenizers.models`.

    Every `from_` method takes two options. `numbers` is a token that each number in a text becomes.
    With `unknown_characters`, WordPiece gives an unknown token for each character that it cannot
    match, and not for the whole word.

    >>> from lexloom import Tokenizer
    >>> tokenizer = Tokenizer.from_vocab(["[UNK]", "snow", "##board", "##ing"])
    >>> tokenizer.encode("Snowboarding").ids
    [1, 2, 3]
    >>> tokenizer.decode([1, 2])
    'snowboard'
    """

    normalizer = _components.Component("Rewrites the text before it is split.")
    pre_tokenizer = _components.Component("Splits the text into words.")
    model = _components.Component("Turns each word into tokens.")
    post_processor = _components.Component("Puts special tokens around a text or a pair.")
    decoder = _components.Component("Turns tokens back into text.")
    # The native class calls this before each use, once a component has been handed out.
    _follow_components = _components.follow

    @_also_unpickles_version_1
    def __new__(cls, model: Any) -> Self:
        _components.check("model", model)
        file = b'{"version": "1.0", "model": %b}' % _components.to_json("model", model)
        tokenizer = cls._load(file, "exact json")
        _components.watch(tokenizer, "model", model)
        return tokenizer

    @classmethod
    def _load(cls, source: Path | bytes, format: str, **settings: Any) -> Self:
        """`source` is the contents of a file as `bytes`, or else the file's path."""
        return super().__new__(cls, source, format, **settings)

    @classmethod
    def from_file(cls, path: Path, **options: Unpack[Options]) -> Self:
        """Reads the `tokenizer.json` at `path`."""
        return cls._load(os.fsdecode(path), "json", **options)

    @classmethod
    def from_str(cls, json: str, **options: Unpack[Options]) -> Self:
        """Reads `json`, the text of a `tokenizer.json`."""
        return cls._load(json.encode(), "json", **options)

    @classmethod
    def from_buffer(cls, buffer: bytes, **options: Unpack[Options]) -> Self:
        """Reads `buffer`, the bytes of a `tokenizer.json`."""
        return cls._load(memoryview(buffer).tobytes(), "json", **options)

    @classmethod
    def from_pretrained(
        cls,
        identifier: Path,
        revision: str = "main",
        token: str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Reads the `tokenizer.json` of `identifier`, a folder or a model on the Hugging Face hub.

        For the hub, `revision` is a branch, a tag or a commit, and `token` is an access token.
        """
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
        """Makes BERT's tokenizer from `vocab`, the path of a `vocab.txt` or its tokens in order.

        Unless `lowercase` is given, a `tokenizer_config.json` beside the file says how text is
        normalized. Without one, text keeps its case if the vocabulary has capitals.
        """
        lowercase = None if lowercase is None else bool(lowercase)
        if isinstance(vocab, str | os.PathLike):
            return cls._load(vocab, "vocab", lowercase=lowercase, **options)
        if isinstance(vocab, Mapping):
            if sorted(vocab.values()) != list(range(len(vocab))):
                raise ValueError("the ids of a vocabulary must count from 0, without gaps")
            tokens = sorted(vocab, key=vocab.__getitem__)
        else:
            tokens = list(vocab)
        for token in tokens:
            if "\n" in token or token != token.rstrip():
                raise ValueError(f"{token!r} cannot be a line of a vocab.txt")
        lines = "".join(f"{token}\n" for token in tokens)
        return cls._load(lines.encode(), "vocab", lowercase=lowercase, **options)

    @classmethod
    def from_sentencepiece(cls, path: Path | bytes, **options: Unpack[Options]) -> Self:
        """Reads a SentencePiece `.model`, given its `path` or its bytes."""
        return cls._load(path, "sentencepiece", **options)

    @classmethod
    def from_tiktoken(
        cls,
        path: Path | bytes,
        pattern: str,
        special_tokens: Mapping[str, int] | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Reads a file of tiktoken's ranks, given its `path` or its bytes.

        `pattern` splits the text, or names an encoding such as "cl100k_base", which brings its own
        pattern and special tokens. `special_tokens` gives the id of each further one.

        A text that spells a special token stays text, unless `encode_special_tokens` is set to
        `False`.
        """
        pairs = list((special_tokens or {}).items())
        return cls._load(path, "tiktoken", pattern=pattern, special_tokens=pairs, **options)

    encode_batch_fast = _native.Tokenizer.encode_batch

    async def async_encode(
        self,
        sequence: Any,
        pair: Any = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> _native.Encoding:
        """Runs `encode(sequence, pair, is_pretokenized, add_special_tokens)` on another thread."""
        return await _on_a_thread(self.encode, sequence, pair, is_pretokenized, add_special_tokens)

    async def async_encode_batch(
        self, input: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[_native.Encoding]:
        """Runs `encode_batch(input, is_pretokenized, add_special_tokens)` on another thread."""
        return await _on_a_thread(self.encode_batch, input, is_pretokenized, add_special_tokens)

    async_encode_batch_fast = async_encode_batch

    async def async_decode_batch(
        self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True
    ) -> list[str]:
        """Runs `decode_batch(sequences, skip_special_tokens)` on another thread."""
        return await _on_a_thread(self.decode_batch, sequences, skip_special_tokens)

    def train(self, files: Any, trainer: Any = None) -> NoReturn:
        """Raises `NotImplementedError`, whatever `files` and `trainer` are."""
        raise NotImplementedError(_NO_TRAINING)

    def train_from_iterator(
        self, iterator: Any, trainer: Any = None, length: int | None = None
    ) -> NoReturn:
        """Raises `NotImplementedError`, whatever `iterator`, `trainer` and `length` are."""
        raise NotImplementedError(_NO_TRAINING)

    def encode_padded(
        self, input: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> dict[str, NDArray[np.int64]]:
        """Encodes `input` into the matrices `input_ids`, `token_type_ids` and `attention_mask`.

        Padding must be on. `is_pretokenized` and `add_special_tokens` are as for `encode`.
        """
        if self.padding is None:
            raise ValueError("a padded batch needs the token to pad with: call enable_padding")
        matrices = _native.stack(self.encode_batch(input, is_pretokenized, add_special_tokens))
        return dict(zip(("input_ids", "token_type_ids", "attention_mask"), matrices, strict=True))

    def decode_arrays(
        self, ids: Iterable[int], bounds: ArrayLike, skip_special_tokens: bool = True
    ) -> list[str]:
        """The texts of the `ids` and `bounds` that `encode_arrays` gave.

        With `skip_special_tokens`, special tokens give no text.
        """
        _native.load_numpy()
        import numpy as np

        places = np.asarray(bounds).astype(np.int64, casting="same_kind")
        return self._decode_arrays(ids, places, skip_special_tokens)

    def add_tokens(self, tokens: Iterable[str | _AnyAddedToken]) -> int:
        """Adds `tokens`, or changes the flags of those that were added before.

        Each is a string or an `AddedToken`. It returns how many were new or changed.
        """
        return self._add_all(tokens, False)

    def add_special_tokens(self, tokens: Iterable[str | _AnyAddedToken]) -> int:
        """Does what `add_tokens` does, but makes `tokens` special, so decoding may skip them."""
        return self._add_all(tokens, True)

    def _add_all(self, tokens: Iterable[str | _AnyAddedToken], are_special: bool) -> int:
        if isinstance(tokens, str | AddedToken):
            raise TypeError("expected a list of tokens, not one")
        return self._add([added_token_fields(token, are_special) for token in tokens])

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        """The added tokens, by id."""
        return {id: AddedToken(*fields) for id, fields in self._added_tokens()}

    def to_str(self, pretty: bool = False) -> str:
        """The tokenizer as the text of a `tokenizer.json`, which is indented if `pretty`."""
        if not pretty:
            return self._json()
        import json
        import re

        # Scores must keep their spelling, since `tokenizers` can read two spellings one bit apart.
        # So they pass through `json` as strings, marked by a surrogate that no token can hold.
        marked = json.loads(self._json(), parse_float=lambda number: f"\ud800{number}")
        return re.sub('"\ud800([^"]*)"', r"\1", json.dumps(marked, ensure_ascii=False, indent=2))

    def save(self, path: Path, pretty: bool = True) -> None:
        """Writes a `tokenizer.json` to `path`, whole or not at all. It is indented if `pretty`."""
        _native.write_file(path, self.to_str(pretty).encode())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), _pickles.pack(snapshot=self._snapshot()))

    def __setstate__(self, state: dict[str, Any] | tuple[Any, ...]) -> None:
        """Finishes a pickle of version 1, whose state had two forms."""
        if isinstance(state, tuple):
            added, truncation, padding, self.encode_special_tokens = state
            self._add(added)
        else:
            truncation, padding = state["truncation"], state["padding"]
            self.encode_special_tokens = state["encode_special_tokens"]
            self._set_added_states(state["added"])
            # A truncation is checked against the post-processor, which may have been set after it.
            self._set_component("post_processor", b"null", None)
        self.no_truncation()
        if truncation is not None:
            max_length, stride, strategy, is_left = truncation
            strategy = ("longest_first", "only_first", "only_second")[strategy]
            self.enable_truncation(max_length, stride, strategy, "left" if is_left else "right")
        self.no_padding()
        if padding is not None:
            length, multiple, id, token, type_id, is_left = padding
            direction = "left" if is_left else "right"
            self.enable_padding(direction, id, type_id, token, length, multiple)
        if isinstance(state, dict):
            self._set_component("post_processor", state["post_processor"].encode(), None)

    def __repr__(self) -> str:
        return f"<Tokenizer of {self.get_vocab_size()} tokens>"


def _unpickle(cls: type[Tokenizer], state: dict[str, Any]) -> Tokenizer:
    return cls._load(_pickles.unpack(state)["snapshot"], "snapshot")


Tokenizer.__module__ = AddedToken.__module__ = "lexloom"
