"""Text as editors save it, and text made safe to show."""

from __future__ import annotations

import codecs
import re
import unicodedata
from contextlib import suppress
from fractions import Fraction

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"),
)  # fmt: skip
_CODING_LINE = re.compile(
    rb"\A(?:[ \t\f]*(?:#[^\r\n]*)?\r?\n)??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
_NOT_PRINTABLE_ASCII = re.compile(r"[^\n\x20-\x7e]")
_WINDOWS_1252 = {
    byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)
}


def decode_text(data: bytes, *, keep_line_ends: bool = False) -> str:
    text = _characters(data).lstrip("\ufeff").removesuffix("\x1a")
    return text if keep_line_ends else re.sub(r"\r+\n|\r", "\n", text)


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:400]
    if len(head) > 1 and head.count(0) * 4 >= len(head):
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def _characters(data: bytes) -> str:
    encoding = encoding_of(data)
    if encoding in ("utf-8", "cp1252") and (declared := _CODING_LINE.match(data)):
        # Python itself believes this line. It must at least be able to read itself.
        with suppress(LookupError, ValueError):
            name = codecs.lookup(declared[1].decode()).name
            if (
                "escape" not in name
                and name not in ("utf-7", "idna")
                and b"#x\n".decode(name) == "#x\n"
            ):
                return data.decode(name)
    if encoding == "cp1252":
        return data.removeprefix(codecs.BOM_UTF8).decode("latin-1").translate(_WINDOWS_1252)
    return data.decode(encoding, "replace")


def inert(text: str) -> str:
    """The text with every control or invisible character spelled out, so that it can't steer a terminal."""

    def spell(match: re.Match[str]) -> str:
        character = match[0]
        if character == "\t":
            return "    "
        hidden = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp")
        return ascii(character)[1:-1] if hidden else character

    return _NOT_PRINTABLE_ASCII.sub(spell, text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def plural(count: float, noun: str) -> str:
    return f"{count:,g} {noun}" + ("" if count == 1 else "s")


def listed(words: list[str] | tuple[str, ...], last: str = "and") -> str:
    return "".join(words) if len(words) < 2 else f"{', '.join(words[:-1])} {last} {words[-1]}"


def rounded(value: Fraction) -> int | float:
    """To two decimals, with halves rounded away from zero."""
    hundredths = int(abs(value) * 100 + Fraction(1, 2)) * (1 if value >= 0 else -1)
    return hundredths / 100 if hundredths % 100 else hundredths // 100


def points(value: Fraction | None) -> str:
    return "-" if value is None else str(rounded(value))
