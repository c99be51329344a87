"""A checksum at the end of each stored record. It shows accidents, not forgery."""

from __future__ import annotations

from hashlib import sha256
from typing import Any, TypeVar
from zlib import crc32

import msgspec

from grader.model import digest, from_json, to_json

_OPENING = ',"seal":"'
_LENGTH = len(_OPENING) + len('01234567"}')
_PARSE_ERRORS = (msgspec.DecodeError, ValueError, ArithmeticError)
_Record = TypeVar("_Record")


class Damage(Exception):
    """Says what is wrong with a store."""


class _MaybeSealed(msgspec.Struct):
    seal: Any = None  # Not `object`, which msgspec would take for a type of ours.


def sealed(record: str, *columns: object) -> str:
    """The JSON object with a last key added, which also covers these columns of its row."""
    body = record[:-1]
    return body + _ending(body, columns)


def _ending(body: str, columns: tuple[object, ...]) -> str:
    checksum = crc32(body.encode(), crc32(to_json(columns)))
    return f'{_OPENING}{checksum:08x}"}}'


def check_seal(what: str, record: object, *columns: object) -> bool:
    """Whether the record has a seal: those of the first release have none. Raises Damage."""
    if not isinstance(record, str):
        raise Damage(f"{what} is unreadable")
    if record.endswith(_ending(record[:-_LENGTH], columns)):
        return True
    if parse(what, record, _MaybeSealed).seal is not None:
        raise Damage(f"{what} has been altered")
    return False


def parse(what: str, record: str, kind: type[_Record]) -> _Record:
    try:
        parsed: _Record = from_json(record, kind)
    except _PARSE_ERRORS:
        raise Damage(f"{what} is unreadable") from None
    return parsed


def checked_manifest(work: str, text: object) -> dict[str, str]:
    """The digest of each file in a work, by name."""
    what = "the list of a submission's files"
    if not isinstance(text, str):
        raise Damage(f"{what} is unreadable")
    manifest = parse(what, text, dict[str, str])
    if digest(manifest) != work:
        raise Damage(f"{what} has been altered")
    return manifest


def checked_file(name: str, content: object) -> bytes:
    """`name` is the digest that it was stored under."""
    if not isinstance(content, bytes) or sha256(content).hexdigest() != name:
        raise Damage("a stored file has been altered")
    return content
