"""The standard value types that cross by value: how each is taken apart, and how it is safely rebuilt."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

_MAX_RANGE = 1_000_000
_MAX_DIGITS = 20_000


def as_base_type(value: Any) -> Any:
    """A number or text of a subclass, as its base type. Anything else comes back as it is."""
    kind = type(value)
    if issubclass(kind, int):
        return int.__index__(value)
    if issubclass(kind, float):
        return float.__float__(value)
    return str.__str__(value) if issubclass(kind, str) else value


def _is(value: Any, module: str, name: str) -> bool:
    # A value of the type can exist only once its module is loaded, so nothing need be imported to ask.
    return issubclass(type(value), getattr(sys.modules.get(module), name, ()))


def split(value: Any) -> tuple[Any, ...] | None:
    """A key of BUILDERS and the arguments for it, or None."""
    kind = type(value)
    if issubclass(kind, bytes):
        return "bytes", value.hex()
    if issubclass(kind, complex):
        return "complex", value.real, value.imag
    if kind is slice or (kind is range and not value[_MAX_RANGE:]):
        return kind.__name__, value.start, value.stop, value.step
    if value is Ellipsis or value is NotImplemented:
        return (repr(value),)
    if _is(value, "fractions", "Fraction"):
        return "Fraction", value.numerator, value.denominator
    if _is(value, "decimal", "Decimal"):
        return "Decimal", str(value)
    if _is(value, "datetime", "timedelta"):
        return "timedelta", value.days, value.seconds, value.microseconds
    if _is(value, "pathlib", "PurePath"):
        return "Path", str(value)  # As a handle, a path would read files on the trusted side.
    for name in ("datetime", "date", "time"):
        if _is(value, "datetime", name):
            return name, value.isoformat()
    return None


def _range(start: int, stop: int, step: int) -> range:
    if (built := range(_short(start), _short(stop), _short(step)))[_MAX_RANGE:]:
        raise ValueError("range too long")
    return built


def _short(number: int) -> int:
    if number.bit_length() > 4 * _MAX_DIGITS:
        raise ValueError("number too long")
    return number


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
    "Fraction": lambda top, bottom: import_module("fractions").Fraction(
        _short(top), _short(bottom)
    ),
    "Decimal": _decimal,
    "timedelta": lambda *parts: import_module("datetime").timedelta(*parts),
    "Path": lambda text: import_module("pathlib").Path(text),
    **{name: _from_iso(name) for name in ("datetime", "date", "time")},
}


def array(dtype: str, shape: list[int], items: list[Any]) -> Any:
    """A NumPy array. NumPy is installed if either side could make one."""
    numpy = import_module("numpy")
    kind = numpy.dtype(str.__str__(dtype))
    flat = all(type(item) in (bool, int, float, complex, str) for item in items)
    if (
        kind.kind not in "biufcU"
        or not flat
        or kind.itemsize * len(items) > 2**26
        or not kind.itemsize
    ):
        raise ValueError("unsupported array")
    if not items and max(shape) > _MAX_RANGE:
        raise ValueError("array too large")
    return numpy.array(items, dtype=kind).reshape(shape)
