"""Records as JSON, and their digests."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

import msgspec


def digest(value: Any) -> str:
    return sha256(msgspec.json.encode(value, enc_hook=str, order="deterministic")).hexdigest()[:32]


def _from_text(kind: type, value: Any) -> Any:
    return kind(value)


def to_json(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=str)


def from_json(data: bytes | str, kind: Any) -> Any:
    return msgspec.json.decode(data, type=kind, dec_hook=_from_text)
