"""Text as editors save it, and text made safe to show."""

from __future__ import annotations

import codecs
import re
import unicodedata
from contextlib import suppress
from fractions import Fraction

# UTF-32 comes first, as one of its marks starts with one of UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SNIFFED_BYTES = 400
_MOST_NAMED = 5
_EXAMPLES_NAMED = 3
_DOS_END_OF_FILE = "\x1a"
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp")
_CODING_LINE = re.compile(
    rb"\A(?:[ \t\f]*(?:#[^\r\n]*)?\r?\n)??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
_NUMBER = re.compile(r"[+-]?([0-9]{1,9}([.,][0-9]{0,9})?|[.,][0-9]{1,9})")
_JOINERS = "\u200c\u200d"
_NOT_PRINTABLE_ASCII = re.compile(r"[^\n\x20-\x7e]")
# Where it differs from Latin-1. Unlike Python's codec, this has a character for every byte.
_WINDOWS_1252 = {
    byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)
}


def decode_text(data: bytes, *, keep_line_ends: bool = False) -> str:
    """The text in whatever encoding it seems to have. It never fails."""
    text = _characters(data).lstrip("\ufeff").removesuffix(_DOS_END_OF_FILE)
    return text if keep_line_ends else re.sub(r"\r+\n|\r", "\n", text)


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # In UTF-16 without a mark, every other byte of English text is zero.
    head = data[:_SNIFFED_BYTES]
    if len(head) > 1 and head.count(0) * 4 >= len(head):
        zeros_come_second = head[1::2].count(0) > head[::2].count(0)
        return "utf-16-le" if zeros_come_second else "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def _characters(data: bytes) -> str:
    encoding = encoding_of(data)
    # Python itself believes a coding line.
    if encoding in ("utf-8", "cp1252") and (declared := _CODING_LINE.match(data)):
        with suppress(LookupError, ValueError):
            name = codecs.lookup(declared[1].decode()).name
            if _keeps_ascii(name):
                return data.decode(name)
    if encoding == "cp1252":
        return data.removeprefix(codecs.BOM_UTF8).decode("latin-1").translate(_WINDOWS_1252)
    return data.decode(encoding, "replace")


def _keeps_ascii(encoding: str) -> bool:
    """Whether it could read the line that declares it, and has no escapes to hide code behind."""
    if "escape" in encoding or encoding in ("utf-7", "idna"):
        return False
    return b"#x\n".decode(encoding) == "#x\n"


def inert(text: str) -> str:
    """With every control or invisible character spelled out, so that it can't steer a terminal."""
    return _NOT_PRINTABLE_ASCII.sub(_spelled_out, text)


def _spelled_out(match: re.Match[str]) -> str:
    character = match[0]
    if character == "\t":
        return "    "
    if character in _JOINERS and _joins_two(match.string, match.start()):
        return character
    if unicodedata.category(character) in _INVISIBLE_CATEGORIES:
        return ascii(character)[1:-1]
    return character


def _joins_two(text: str, at: int) -> bool:
    """Persian and Indian scripts need joiners, and so do emoji. Latin letters don't."""
    sides = text[max(at - 1, 0) : at] + text[at + 1 : at + 2]
    return len(sides) == 2 and all(
        side >= "\u0600" and unicodedata.category(side)[0] in "LMS" for side in sides
    )


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def plural(count: float, noun: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,g} {noun}{ending}"


def listed(words: list[str] | tuple[str, ...], last: str = "and") -> str:
    """Such as "a, b and c"."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def few(ids: list[str]) -> str:
    """Names a few students, or counts many."""
    if len(ids) <= _MOST_NAMED:
        return listed(ids)
    examples = ", ".join(ids[:_EXAMPLES_NAMED])
    return f"{plural(len(ids), 'student')} ({examples}, ...)"


def rounded(value: Fraction) -> int | float:
    """To two decimals, with halves rounded away from zero. A whole number is an int."""
    hundredths = int(abs(value) * 100 + Fraction(1, 2))
    if value < 0:
        hundredths = -hundredths
    if hundredths % 100 == 0:
        return hundredths // 100
    return hundredths / 100


def points(value: Fraction | None) -> str:
    return "-" if value is None else str(rounded(value))


def signed(value: Fraction) -> str:
    return f"+{points(value)}" if value > 0 else points(value)


def signed_number(text: str) -> Fraction | None:
    """As a person types it: a comma may stand for the point, and a dash for the minus."""
    text = re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", text.strip())
    return Fraction(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def marked_for_excel(table: bytes) -> bytes:
    """Excel takes a CSV for UTF-8 only if it is marked so. A platform's table is left alone."""
    is_ours = table.startswith(b"id,name,")
    if is_ours and not table.isascii():
        return codecs.BOM_UTF8 + table
    return table
