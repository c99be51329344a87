"""Plain data as the text in which an answer key keeps it."""

from __future__ import annotations

from functools import lru_cache
from json import dumps, loads
from typing import Any

from grader.sandbox.protocol.wire import Decoder, Encoder

_OPAQUE = "<an object>"


class NotPlain(Exception):
    pass


def freeze(value: Any, *, lenient: bool = False) -> str:
    """Raises NotPlain for what isn't plain data, or with `lenient` puts a placeholder."""

    def foreign(item: Any, _: Encoder) -> Any:
        if lenient:
            return _OPAQUE
        raise NotPlain(type(item).__name__)

    return dumps(Encoder(foreign, lambda _: False).encode(value))


@lru_cache(maxsize=4096)
def thaw(text: str) -> Any:
    """The result is shared, and must not be changed."""
    return Decoder(lambda *_: None).decode(loads(text))
