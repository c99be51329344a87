"""Plain data as the text in which an answer key keeps it."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from json import dumps, loads
from typing import Any

from grader.sandbox.protocol.wire import Decoder, Encoder

_OPAQUE = "<an object>"


class NotPlain(Exception):
    pass


def freeze(value: Any, *, lenient: bool = False) -> str:
    """Raises NotPlain for what isn't plain data, or with `lenient` puts a placeholder."""

    def foreign(item: Any, encoder: Encoder) -> Any:
        if any(
            type(held) is defaultdict and held.default_factory is item for held in encoder.shared
        ):
            return None  # No comparison looks at it.
        if lenient:
            return _OPAQUE
        raise NotPlain(type(item).__name__)

    return dumps(Encoder(foreign, lambda _: False).encode(value))


@lru_cache(maxsize=4096)
def thaw(text: str) -> Any:
    """The result is shared, and must not be changed."""
    return Decoder(lambda *_: None).decode(loads(text))
