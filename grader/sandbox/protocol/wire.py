"""Plain data as JSON that keeps its types and its sharing. Decoding trusts nothing.

None, a boolean, a float, text and an integer that fits a machine word stand for themselves.
Anything else is an array that starts with a tag:

    ["list", item, ...]                  also "tuple", "set", "frozenset", "deque" and "bytearray"
    ["dict", key, value, ...]
    ["record", fields, tuple]            a named tuple
    ["array", dtype, shape, item, ...]   a NumPy array
    ["ref", number]                      a mutable container that has been met before
    ["Fraction", 1, 3]                   and the other tags of scalars.py

Mutable containers are numbered in the order met, so a later mention is a reference, and a reply can
say how a call changed its arguments. Any other tag is for an object that stays behind: see peer.py.

Every value of every message passes through here, so the commonest cases are tested inline.
"""

from __future__ import annotations

import json
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from operator import is_
from types import ModuleType
from typing import Any

from . import scalars

MAX_MESSAGE_BYTES = 8 * 2**20
MAX_DEPTH = 150
MAX_ITEMS = 2_000_000
_MAX_COLLISIONS = 1000
_WORD = 2**63
_CHARACTERS_PER_ITEM = 64
"""How much text counts as one item towards MAX_ITEMS."""

_NUMPY_NUMBER_KINDS = "biufc"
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
    """Made for one message. `shared` gathers its mutable containers, each at its number.

    A reply's encoder starts with the request's containers, so that it can refer to them and list
    their `changes`.
    """

    def __init__(
        self,
        foreign: Callable[[Any, Encoder], list[Any]],
        kept: Callable[[Any], bool],
        shared: Iterable[Any] = (),
        *,
        read_out: bool = False,
    ) -> None:
        """`foreign` encodes what isn't plain, and any subclass of a plain type that is `kept`.

        With `read_out`, nothing is kept, a named tuple loses its names, and an iterator is read
        into a list.
        """
        self.shared = list(shared)
        self._numbers = {id(container): number for number, container in enumerate(self.shared)}
        self._foreign = foreign
        self._kept = kept
        self._read_out = read_out

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _SIMPLE:
            return value
        if kind is int:
            # Python refuses to write or read a very long number in decimal.
            return value if -_WORD < value < _WORD else ["int", hex(value)]
        if depth > MAX_DEPTH:
            raise WireError(f"is nested more than {MAX_DEPTH} levels deep")
        if kind in _TAGS:
            return self._container(value, _TAGS[kind], depth)
        if self._read_out or not self._kept(value):
            for base in _CONTAINERS:
                if issubclass(kind, base):
                    fields = self._field_names(value, base)
                    body = self._container(value, base.__name__, depth)
                    return ["record", list(fields), body] if fields else body
            if (plain := scalars.as_base_type(value)) is not value:
                return self.encode(plain, depth)
            if (parts := scalars.split(value)) is not None:
                return [parts[0], *self._items(parts[1:], depth)]
            numpy = sys.modules.get("numpy")
            if numpy and (encoded := self._numpy(numpy, value, depth)) is not None:
                return encoded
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

    def _field_names(self, value: Any, base: type) -> Any:
        if base is tuple and not self._read_out:
            return getattr(value, "_fields", None)
        return None

    def _container(self, value: Any, tag: str, depth: int) -> list[Any]:
        if tag in _MUTABLE and self._seen(value):
            return ["ref", self._numbers[id(value)]]
        items = self._items(contents(value) if tag == "dict" else value, depth)
        if tag in ("set", "frozenset"):
            items.sort(key=repr)  # The same bytes whatever the hash seed.
        return [tag, *items]

    def _numpy(self, numpy: ModuleType, value: Any, depth: int) -> Any:
        """One of NumPy's numbers or arrays, encoded. None for anything else."""
        if isinstance(value, numpy.generic) and value.dtype.kind in _NUMPY_NUMBER_KINDS:
            return self.encode(value.item(), depth)
        if isinstance(value, numpy.ndarray) and value.dtype.kind in scalars.ARRAY_KINDS:
            if self._seen(value):
                return ["ref", self._numbers[id(value)]]
            items = self._items(value.ravel().tolist(), depth)
            return ["array", value.dtype.str, list(value.shape), *items]
        return None

    def _seen(self, value: Any) -> bool:
        """Whether the container has a number already. If not, it is given the next."""
        if id(value) in self._numbers:
            return True
        self._numbers[id(value)] = len(self.shared)
        self.shared.append(value)
        return False

    def _items(self, items: Iterable[Any], depth: int) -> list[Any]:
        return [
            item
            if type(item) in _SIMPLE or (type(item) is int and -_WORD < item < _WORD)
            else self.encode(item, depth + 1)
            for item in items
        ]


class Decoder:
    """Made for one message. `shared` gathers its mutable containers, numbered as by the Encoder.

    A reply's decoder starts with the request's containers, and can `apply` the changes to them.
    Malformed data may raise nearly any exception. If `has_references`, the value is not safe to
    compare or print until it has passed `check_expansion`.
    """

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
            self.shared.append(container)  # Numbered before its items, which may refer to it.
            _fill(container, self._items(data[1:], depth))
            return container
        if tag == "tuple":
            return tuple(self._items(data[1:], depth))
        if tag == "frozenset":
            return frozenset(_check_hashes(self._items(data[1:], depth)))
        if tag == "ref":
            self.has_references = True
            return self.shared[data[1]]
        if tag == "record":
            record = Record(self._items(data[2][1:], depth))
            record._fields = tuple(name for name in data[1] if type(name) is str)
            return record
        if tag == "array":
            array = scalars.array(data[1], data[2], self._items(data[3:], depth))
            self.shared.append(array)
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
    """Replace what a container holds, in place. The inverse of `contents`."""
    if isinstance(container, list | bytearray):
        container[:] = items
    elif isinstance(container, dict):
        container.clear()
        for key, value in zip(_check_hashes(items[::2]), items[1::2], strict=True):
            container[key] = value
    elif isinstance(container, set):
        container.clear()
        container.update(_check_hashes(items))
    elif isinstance(container, deque):
        container.clear()
        container.extend(items)
    else:  # A NumPy array.
        container.flat = items


def _check_hashes(keys: list[Any]) -> list[Any]:
    """Refuse keys chosen to collide, which would take quadratic time to store."""
    if len(keys) > _MAX_COLLISIONS and len(keys) - len(set(map(hash, keys))) > _MAX_COLLISIONS:
        raise WireError("has too many keys with the same hash")
    return keys


def check_expansion(value: Any) -> None:
    """Refuse shared structure that is endless or vast once written out.

    Comparing or printing it would write it out.
    """
    sizes: dict[int, int | None] = {}  # By id. None while a container is being measured.

    def size(item: Any, depth: int) -> int:
        if isinstance(item, BaseException):
            return size(item.args, depth + 1)
        if not issubclass(type(item), _CONTAINERS):
            if type(item) in (str, bytes):
                return 1 + len(item) // _CHARACTERS_PER_ITEM
            return 1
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
