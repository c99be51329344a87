"""Spreadsheets as people save them: CSV, TSV or xlsx, in any usual encoding. Every cell is text."""

from __future__ import annotations

import codecs
import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from grader.errors import UserError

from .text import decode_text, encoding_of

MAX_BYTES = 50 * 2**20
MAX_ROWS = 200_000
_HEADER_WITHIN = 30
HeaderTest = Callable[[list[str]], int]
"""How many of a row's cells are headings that the reader knows; zero if it can't be the header."""


@dataclass(frozen=True)
class Dialect:
    encoding: str = "utf-8"
    bom: bytes = b""
    delimiter: str = ","
    newline: str = "\r\n"
    quote_all: bool = False

    def write(self, rows: Iterable[Sequence[str]]) -> bytes:
        text = io.StringIO()
        quoting: Any = csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL
        csv.writer(
            text, delimiter=self.delimiter, lineterminator=self.newline, quoting=quoting
        ).writerows(rows)
        return self.bom + text.getvalue().encode(self.encoding, "replace")


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[tuple[int, list[str]]]
    """The rows below the header that aren't blank, each with its line and at least as long as the header."""
    dialect: Dialect

    def column(self, *names: str) -> int | None:
        """The first of these headings that is there, whatever its case and punctuation."""
        folded = [fold(heading) for heading in self.header]
        return next((folded.index(fold(name)) for name in names if fold(name) in folded), None)


def fold(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def reuses_process(cell: str) -> str:
    """Without stray spaces, and without the marks that keep a spreadsheet from changing the text."""
    text = " ".join(cell.replace("\u200b", "").replace("\ufeff", "").split())
    return (
        found[1] or found[2] if (found := re.fullmatch(r"=\"(.+)\"|'([\d=+@'-].*)", text)) else text
    )


def as_text(text: str) -> str:
    """A cell that no spreadsheet will take for a formula. `reuses_process` undoes this."""
    return (
        f"'{text}"
        if text.lstrip()[:1] in ("=", "+", "-", "@", "'") or text[:1] in ("\t", "\r")
        else text
    )


def read_table(path: Path, is_header: HeaderTest, wanted: str) -> Table:
    """`wanted` describes the header, for the message if there is none."""
    if not path.is_file():
        raise UserError(f"{path} is not there. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(
            f"{path} is larger than 50 MB, which is too much for a class list. Is it the right file?"
        )
    data = path.read_bytes()
    if data.startswith((b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf")):
        raise UserError(
            f"{path} is not CSV or xlsx; it may be an old or protected Excel file. Save it as CSV."
        )
    best: tuple[tuple[int, int], Table] | None = None
    for rows, dialect in (
        _sheets(path, data) if data.startswith(b"PK\3\4") else _readings(path, data)
    ):
        for position, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
            if (score := is_header([reuses_process(cell) for cell in cells])) and (
                best is None or score > best[0][0]
            ):
                body = [
                    (line, row + [""] * (len(cells) - len(row)))
                    for line, row in rows[position + 1 :]
                ]
                best = (score, position), Table(path, cells, body, dialect)
    if best is None:
        raise UserError(
            f"{path}: no header row was found in its first {_HEADER_WITHIN} rows. It needs {wanted}."
        )
    return best[1]


Rows = list[tuple[int, list[str]]]


def _readings(path: Path, data: bytes) -> Iterator[tuple[Rows, Dialect]]:
    text = decode_text(data, keep_line_ends=True)
    boms = {
        "utf-16-le": codecs.BOM_UTF16_LE,
        "utf-16-be": codecs.BOM_UTF16_BE,
        "utf-8": codecs.BOM_UTF8,
    }
    encoding, bom = next(
        ((e, b) for e, b in boms.items() if data.startswith(b)), (encoding_of(data), b"")
    )
    newline = found[0] if (found := re.search(r"\r\n|\n|\r", text)) else "\r\n"
    delimiters = [d for d in ",;\t|" if d in text[:20_000]] or [","]
    # Where readings tie, as with one known heading, the one that splits the first lines most evenly goes first.
    for delimiter in sorted(
        delimiters, key=lambda d: -sum(d in line for line in text[:20_000].splitlines())
    ):
        is_spaced = (
            f'{delimiter} "' in text
        )  # Otherwise spaces are kept: Canvas indents a row that it wants back.
        reader = csv.reader(
            io.StringIO(text.replace("\0", ""), newline=""),
            delimiter=delimiter,
            skipinitialspace=is_spaced,
        )
        rows, line = [], 1
        try:
            for cells in reader:
                rows += [(line, cells)] if any(cell.strip() for cell in cells) else []
                line = reader.line_num + 1
        except csv.Error as error:
            raise UserError(
                f"{path}, line {line}: this can't be read as CSV ({error}). Check its quotes."
            ) from None
        quote_all = text.startswith('"') and f'"{delimiter}"' in text.partition(newline)[0]
        yield _bounded(path, rows), Dialect(encoding, bom, delimiter, newline, quote_all)


def _bounded(path: Path, rows: Rows) -> Rows:
    if len(rows) > MAX_ROWS:
        raise UserError(f"{path} has more than {MAX_ROWS:,} rows. Is it the right file?")
    return rows


def _sheets(path: Path, data: bytes) -> Iterator[tuple[Rows, Dialect]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            if sum(member.file_size for member in archive.infolist()) > 4 * MAX_BYTES:
                raise UserError(f"{path} unpacks to more than 200 MB. Save the one sheet as CSV.")
            warnings.simplefilter("ignore")
            sheets = []
            for sheet in openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True
            ).worksheets:
                sheet.reset_dimensions()
                numbered = enumerate(islice(sheet.iter_rows(), 2**20), 1)
                rows = [
                    (line, texts)
                    for line, row in numbered
                    if any(texts := [_cell_text(cell) for cell in row])
                ]
                sheets += [_bounded(path, rows)] if sheet.sheet_state == "visible" else []
    except UserError:
        raise
    except Exception as error:  # openpyxl raises whatever its parsers do.
        raise UserError(
            f"{path} can't be read as an Excel workbook ({error}). Save it as CSV or xlsx."
        ) from None
    return ((rows, Dialect("utf-8", codecs.BOM_UTF8)) for rows in sheets)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        zeros = cell.number_format if re.fullmatch("0+", cell.number_format or "") else ""
        return str(int(value)).zfill(len(zeros))
    return "" if value is None else str(value)
