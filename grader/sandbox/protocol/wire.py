"""Plain data as JSON that keeps its types and its sharing. Decoding trusts nothing.

A scalar stands for itself; anything else is an array that starts with a tag. Lists, dicts, sets and their like are
numbered in the order met, so a later mention is a reference, and a reply can say how a call changed its arguments.
"""

from __future__ import annotations

import json
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from operator import is_
from typing import Any

from . import scalars

MAX_MESSAGE_BYTES = 8 * 2**20
MAX_DEPTH = 150
MAX_ITEMS = 2_000_000
_MAX_COLLISIONS = 1000
_WORD = 2**63

_SIMPLE = frozenset({str, bool, float, type(None)})
_MUTABLE: dict[str, type] = {
    "list": list,
    "dict": dict,
    "set": set,
    "deque": deque,
    "bytearray": bytearray,
}
_CONTAINERS = (list, tuple, dict, set, frozenset, deque, bytearray)
_TAGS = {kind: kind.__name__ for kind in _CONTAINERS}


_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def to_json(message: Any) -> bytes:
    return _JSON.encode(message).encode()


class WireError(Exception):
    """A value that cannot cross. The text completes "the value ..."."""


class Record(tuple[Any, ...]):
    """A named tuple from the other side: a tuple whose fields can still be read."""

    _fields: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f"'tuple' object has no attribute {name!r}")
        return self[self._fields.index(name)]


def contents(container: Any) -> list[Any]:
    """A container's items, with a dict's keys and values in turn."""
    if not isinstance(container, _CONTAINERS):
        return list(container.ravel().tolist())
    if isinstance(container, dict):
        return [item for pair in container.items() for item in pair]
    return list(container)


class Encoder:
    def __init__(
        self,
        foreign: Callable[[Any, Encoder], list[Any]],
        kept: Callable[[Any], bool],
        shared: Iterable[Any] = (),
        *,
        read_out: bool = False,
    ) -> None:
        """`foreign` encodes what isn't plain, and subclasses of plain types for which `kept` is true."""
        self.shared = list(shared)
        self._numbers = {id(container): number for number, container in enumerate(self.shared)}
        self._foreign, self._kept, self._read_out = foreign, kept, read_out

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _SIMPLE:
            return value
        if kind is int:
            return value if -_WORD < value < _WORD else ["int", hex(value)]
        if depth > MAX_DEPTH:
            raise WireError(f"is nested more than {MAX_DEPTH} levels deep")
        if kind in _TAGS:
            return self._container(value, _TAGS[kind], depth)
        if self._read_out or not self._kept(value):
            for base in _CONTAINERS:
                if issubclass(kind, base):
                    fields = (
                        getattr(value, "_fields", None)
                        if base is tuple and not self._read_out
                        else None
                    )
                    body = self._container(value, base.__name__, depth)
                    return ["record", list(fields), body] if fields else body
            if (plain := scalars.as_base_type(value)) is not value:
                return self.encode(plain, depth)
            if (parts := scalars.split(value)) is not None:
                return [parts[0], *self._items(parts[1:], depth)]
            if (numpy := sys.modules.get("numpy")) and (
                array := self._numpy(numpy, value, depth)
            ) is not None:
                return array
        if self._read_out and isinstance(value, Iterator):
            return self.encode(list(value), depth)
        return self._foreign(value, self)

    def changes(self, before: list[list[Any]]) -> list[Any]:
        """The new contents of each shared container that differs from its snapshot."""
        changed = []
        for number, old in enumerate(before):
            new = contents(self.shared[number])
            if len(new) != len(old) or not all(map(is_, new, old)):
                changed.append([number, self._items(new, 0)])
        return changed

    def _container(self, value: Any, tag: str, depth: int) -> list[Any]:
        if tag in _MUTABLE and self._seen(value):
            return ["ref", self._numbers[id(value)]]
        items = self._items(contents(value) if tag == "dict" else value, depth)
        if tag in ("set", "frozenset"):
            items.sort(key=repr)  # The same bytes whatever the hash seed.
        return [tag, *items]

    def _numpy(self, numpy: Any, value: Any, depth: int) -> Any:
        if isinstance(value, numpy.generic) and value.dtype.kind in "biufc":
            return self.encode(value.item(), depth)
        if isinstance(value, numpy.ndarray) and value.dtype.kind in "biufcU":
            if self._seen(value):
                return ["ref", self._numbers[id(value)]]
            return [
                "array",
                value.dtype.str,
                list(value.shape),
                *self._items(value.ravel().tolist(), depth),
            ]
        return None

    def _seen(self, value: Any) -> bool:
        if id(value) in self._numbers:
            return True
        self._numbers[id(value)] = len(self.shared)
        self.shared.append(value)
        return False

    def _items(self, items: Iterable[Any], depth: int) -> list[Any]:
        return [
            item if type(item) in _SIMPLE or (type(item) is int and -_WORD < item < _WORD)
            else self.encode(item, depth + 1)
            for item in items
        ]  # fmt: skip


class Decoder:
    def __init__(
        self, foreign: Callable[[list[Any], Decoder], Any], shared: Iterable[Any] = ()
    ) -> None:
        self.shared = list(shared)
        self.has_references = False
        self._foreign = foreign

    def decode(self, data: Any, depth: int = 0) -> Any:
        if type(data) is not list:
            if type(data) is dict:
                raise WireError("is malformed")
            return data
        if depth > MAX_DEPTH + 1:
            raise WireError(f"is nested more than {MAX_DEPTH} levels deep")
        tag = data[0]
        if tag in _MUTABLE:
            container = _MUTABLE[tag]()
            self.shared.append(container)
            _fill(container, self._items(data[1:], depth))
            return container
        if tag == "tuple":
            return tuple(self._items(data[1:], depth))
        if tag == "frozenset":
            return frozenset(_spread(self._items(data[1:], depth)))
        if tag == "ref":
            self.has_references = True
            return self.shared[data[1]]
        if tag == "record":
            record = Record(self._items(data[2][1:], depth))
            record._fields = tuple(name for name in data[1] if type(name) is str)
            return record
        if tag == "array":
            self.shared.append(
                array := scalars.array(data[1], data[2], self._items(data[3:], depth))
            )
            return array
        if tag in scalars.BUILDERS:
            return scalars.BUILDERS[tag](*self._items(data[1:], depth))
        return self._foreign(data, self)

    def apply(self, changes: list[Any]) -> None:
        for number, items in changes:
            _fill(self.shared[number], self._items(items, 0))

    def _items(self, items: list[Any], depth: int) -> list[Any]:
        return [
            item if type(item) not in (list, dict) else self.decode(item, depth + 1)
            for item in items
        ]


def _fill(container: Any, items: list[Any]) -> None:
    if isinstance(container, list | bytearray):
        container[:] = items
    elif isinstance(container, dict):
        container.clear()
        for key, value in zip(_spread(items[::2]), items[1::2], strict=True):
            container[key] = value
    elif isinstance(container, set):
        container.clear()
        container.update(_spread(items))
    elif isinstance(container, deque):
        container.clear()
        container.extend(items)
    else:
        container.flat = items


def _spread(keys: list[Any]) -> list[Any]:
    """Refuse keys chosen to collide, which would take quadratic time to store."""
    if len(keys) > _MAX_COLLISIONS and len(keys) - len(set(map(hash, keys))) > _MAX_COLLISIONS:
        raise WireError("has too many keys with the same hash")
    return keys


def check_expansion(value: Any) -> None:
    """Refuse shared structure that is endless or vast once written out, as comparing or printing it would do."""
    sizes: dict[int, int | None] = {}

    def size(item: Any, depth: int) -> int:
        if isinstance(item, BaseException):
            return size(item.args, depth + 1)
        if not issubclass(type(item), _CONTAINERS):
            return 1 + len(item) // 64 if type(item) in (str, bytes) else 1
        if id(item) not in sizes:
            if depth > MAX_DEPTH + 2:
                raise WireError(f"is nested more than {MAX_DEPTH} levels deep")
            sizes[id(item)] = None
            sizes[id(item)] = 1 + sum([size(inner, depth + 1) for inner in contents(item)])
        known = sizes[id(item)]
        if known is None:
            raise WireError("contains itself")
        if known > MAX_ITEMS:
            raise WireError(f"has more than {MAX_ITEMS:,} items")
        return known

    size(value, 0)
