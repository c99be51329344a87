"""The standard types that cross by value: how each is taken apart, and safely rebuilt."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

ARRAY_KINDS = "biufcU"
"""NumPy's letters for the arrays that cross: booleans, the four kinds of number, and text."""

# A few bytes can describe a value that would take hours, or all memory, to compare or print.
_MAX_RANGE = 1_000_000
_MAX_DIGITS = 20_000
_MAX_BITS = 4 * _MAX_DIGITS
_MAX_ARRAY_BYTES = 64 * 2**20


def as_base_type(value: Any) -> Any:
    """A number or text of a subclass, as its base type. Anything else comes back as it is."""
    kind = type(value)
    if issubclass(kind, int):
        return int.__index__(value)
    if issubclass(kind, float):
        return float.__float__(value)
    if issubclass(kind, str):
        return str.__str__(value)
    return value


def _is_instance(value: Any, module: str, name: str) -> bool:
    # A value of the type can exist only once its module is loaded, so nothing is imported to ask.
    return issubclass(type(value), getattr(sys.modules.get(module), name, ()))


def split(value: Any) -> tuple[Any, ...] | None:
    """A key of BUILDERS and the arguments for it, or None."""
    kind = type(value)
    if issubclass(kind, bytes):
        return "bytes", value.hex()
    if issubclass(kind, complex):
        return "complex", value.real, value.imag
    if kind is slice or (kind is range and not _is_too_long(value)):
        return kind.__name__, value.start, value.stop, value.step
    if value is Ellipsis or value is NotImplemented:
        return (repr(value),)
    if _is_instance(value, "fractions", "Fraction"):
        return "Fraction", value.numerator, value.denominator
    if _is_instance(value, "decimal", "Decimal"):
        return "Decimal", str(value)
    if _is_instance(value, "datetime", "timedelta"):
        return "timedelta", value.days, value.seconds, value.microseconds
    if _is_instance(value, "pathlib", "PurePath"):
        return "Path", str(value)  # As a handle, a path would read files on the trusted side.
    for name in ("datetime", "date", "time"):  # In this order, since a datetime is also a date.
        if _is_instance(value, "datetime", name):
            return name, value.isoformat()
    return None


def _is_too_long(numbers: range) -> bool:
    return bool(numbers[_MAX_RANGE:])  # `len` overflows on a vast range.


def _range(start: int, stop: int, step: int) -> range:
    built = range(_short(start), _short(stop), _short(step))
    if _is_too_long(built):
        raise ValueError("range too long")
    return built


def _short(number: int) -> int:
    if number.bit_length() > _MAX_BITS:
        raise ValueError("number too long")
    return number


def _fraction(numerator: int, denominator: int) -> Any:
    return import_module("fractions").Fraction(_short(numerator), _short(denominator))


def _decimal(text: str) -> Any:
    number = import_module("decimal").Decimal(str.__str__(text))
    if len(text) > _MAX_DIGITS or abs(number.adjusted()) > _MAX_DIGITS or number.is_snan():
        raise ValueError("number too long")
    return number


def _from_iso(name: str) -> Callable[[str], Any]:
    return lambda text: getattr(import_module("datetime"), name).fromisoformat(text)


BUILDERS: dict[str, Callable[..., Any]] = {
    "int": lambda text: int(text, 16),
    "bytes": bytes.fromhex,
    "complex": complex,
    "slice": slice,
    "range": _range,
    "Ellipsis": lambda: Ellipsis,
    "NotImplemented": lambda: NotImplemented,
    "Fraction": _fraction,
    "Decimal": _decimal,
    "timedelta": lambda *parts: import_module("datetime").timedelta(*parts),
    "Path": lambda text: import_module("pathlib").Path(text),
    **{name: _from_iso(name) for name in ("datetime", "date", "time")},
}
"""How each tag's value is rebuilt. A module is imported only when one of its values arrives."""


def array(dtype: str, shape: list[int], items: list[Any]) -> Any:
    """A NumPy array. NumPy is installed if either side could make one."""
    numpy = import_module("numpy")
    kind = numpy.dtype(str.__str__(dtype))
    is_flat = all(type(item) in (bool, int, float, complex, str) for item in items)
    fits = kind.itemsize != 0 and kind.itemsize * len(items) <= _MAX_ARRAY_BYTES
    if not (kind.kind in ARRAY_KINDS and is_flat and fits):
        raise ValueError("unsupported array")
    if not items and max(shape) > _MAX_RANGE:
        raise ValueError("array too large")
    return numpy.array(items, dtype=kind).reshape(shape)
