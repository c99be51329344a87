"""Folders and archives, read within limits. Nothing is written to a path that an archive names, and no link is followed."""

from __future__ import annotations

import bz2
import gzip
import lzma
import os
import re
import stat
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from grader.formats.text import decode_text, listed

MB = 2**20
MAX_CODE_BYTES = 2 * MB
MAX_FILE_BYTES = 32 * MB
MAX_KEPT_BYTES = 128 * MB
MAX_UNPACKED_BYTES = 1024 * MB
MAX_KEPT_FILES = 5_000
MAX_ENTRIES = 100_000
MAX_DEPTH = 5
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError, OSError, OverflowError,
          NotImplementedError, RecursionError, IndexError)  # fmt: skip
ARCHIVE_ENDING = re.compile(r"(?i)(\.tar(-[\w-]+| \(\d+\))?)?\.(zip|tar|tgz|gz|bz2|tbz2?|xz|txz)$")
_CLUTTER = re.compile(
    r"(?i)(^|/)(\.[^/]*|__MACOSX|__pycache__|node_modules|site-packages|[^/]*\.egg-info)/"
    r"|(^|/)(\._[^/]*|\.DS_Store|\.git\w*|\.#[^/]*|~\$[^/]*|Thumbs\.db|desktop\.ini|[^/]*\.sw[op])$"
)
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}


class Refused(Exception):
    """Why a submission, or a download, can't be read."""


@dataclass(frozen=True)
class Entry:
    name: str
    size: int
    open: Callable[[], IO[bytes]] | None
    """None for a link, a device, or a path that leads outside."""
    is_folder: bool = False

    def renamed(self, name: str) -> Entry:
        return Entry(name, self.size, self.open, self.is_folder)


def is_clutter(name: str) -> bool:
    return bool(_CLUTTER.search(name))


def clean_name(name: str) -> str:
    if not name.isascii():
        with suppress(UnicodeError):
            name = decode_text(name.encode("utf-8", "surrogateescape"), keep_line_ends=True)
        name = unicodedata.normalize("NFC", name.encode("utf-8", "replace").decode())
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def _entry(
    name: str, size: int, opener: Callable[[], Any] | None, is_folder: bool = False
) -> Entry:
    name = clean_name(name)
    if ".." in name.split("/"):
        return Entry("/".join(part for part in name.split("/") if part != ".."), 0, None)
    return Entry(name, size, opener, is_folder)


def list_folder(root: Path, *, depth: int = 100) -> Iterator[Entry]:
    pending = [(str(root), "")]
    while pending:
        folder, prefix = pending.pop()
        try:
            children = sorted(os.scandir(folder), key=lambda child: child.name)
        except OSError:
            if not prefix:
                raise
            yield _entry(f"{prefix}(unreadable)", 0, partial(open, folder, "rb"))
            continue
        if prefix.count("/") > 1 and any(
            child.name in ("pyvenv.cfg", "conda-meta") for child in children
        ):
            continue
        for child in children:
            name = prefix + child.name
            is_junction = getattr(child, "is_junction", bool)()
            if child.is_dir(follow_symlinks=False) and not is_junction:
                yield _entry(name, 0, None, is_folder=True)
                if not is_clutter(f"{name}/") and prefix.count("/") < depth:
                    pending.append((child.path, f"{name}/"))
            elif child.is_file(follow_symlinks=False):
                yield _entry(name, child.stat().st_size, partial(open, child.path, "rb"))
            else:
                yield _entry(name, 0, None)


class _Sipping:
    """A file that refuses a huge read. That is how an archive's index or header would fill memory."""

    def __init__(self, file: IO[bytes], most: int) -> None:
        self._file, self._most = file, most

    def read(self, size: int = -1) -> bytes:
        if size > self._most:
            raise Refused(f"has an index of more than {self._most // MB} MB")
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def list_archive(file: IO[bytes], name: str, stack: ExitStack, *, scale: int = 1) -> list[Entry]:
    """The entries can be opened until `stack` closes. `scale` widens the limits, for a whole class."""
    head = file.read(4)
    file.seek(0)
    if head[:2] in _DECOMPRESSORS:
        file = _spool(
            _DECOMPRESSORS[head[:2]](file), stack, scale * MAX_UNPACKED_BYTES, check_headers=True
        )
        if not tarfile.is_tarfile(_guard(file, 1)) and not re.search(r"(?i)\.t(ar|gz|bz|xz)", name):
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            return [_entry(name.rpartition("/")[2].rpartition(".")[0], size, lambda: file)]
        file.seek(0)
        head = b""
    if head.startswith(b"PK"):
        archive = stack.enter_context(zipfile.ZipFile(_guard(file, 16 * scale)))
        entries: Iterable[Entry] = (_zip_entry(archive, member) for member in archive.infolist())
    else:
        tar = stack.enter_context(
            tarfile.open(fileobj=_guard(file, 2), mode="r:", encoding="utf-8")
        )
        entries = (
            _entry(m.name, m.size, partial(tar.extractfile, m) if m.isreg() else None, m.isdir())
            for m in tar
        )
    found = []
    for entry in entries:
        found.append(entry)
        if len(found) > scale * MAX_ENTRIES:
            raise Refused(f"holds more than {scale * MAX_ENTRIES:,} files")
    return [entry for entry in found if entry.name]


def _guard(file: IO[bytes], megabytes: int) -> Any:
    return _Sipping(file, megabytes * MB)


def _zip_entry(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    name = member.filename
    if (
        not member.flag_bits & 0x800 and not name.isascii()
    ):  # Not marked as UTF-8, so it was read as DOS text.
        with suppress(UnicodeError):
            raw = name.encode("cp437")
            looks_like_dos = all(
                character.isascii() or "\xc0" <= character <= "\xff" for character in name
            )
            name = (
                raw.decode()
                if raw.decode(errors="ignore").encode() == raw
                else name
                if looks_like_dos
                else decode_text(raw)
            )

    def opener() -> IO[bytes]:
        if member.flag_bits & 1:
            raise Refused("is protected by a password")
        if member.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):  # Others can't be read in sips.
            raise Refused("is compressed in an unusual way")
        return archive.open(member)

    is_link = stat.S_ISLNK(member.external_attr >> 16)
    return _entry(name, member.file_size, None if is_link else opener, name.endswith(("/", "\\")))


def _spool(
    source: IO[bytes], stack: ExitStack, most: int, *, check_headers: bool = False
) -> IO[bytes]:
    spooled = stack.enter_context(tempfile.SpooledTemporaryFile(4 * MB))
    while chunk := source.read(MB):
        if (
            check_headers and not spooled.tell()
        ):  # The usual bomb is one vast file, and says so at the start.
            with suppress(tarfile.TarError):
                most = (
                    0
                    if tarfile.TarInfo.frombuf(chunk[:512], "utf-8", "replace").size > most
                    else most
                )
        if spooled.tell() + len(chunk) > most:
            raise Refused(f"unpacks to more than {MAX_UNPACKED_BYTES // MB:,} MB")
        try:
            spooled.write(chunk)
        except OSError as error:
            raise DiskTrouble(error) from None
    spooled.seek(0)
    return spooled._file  # The wrapper isn't seekable enough for zipfile before Python 3.11.


class DiskTrouble(Exception):
    """Our disk failed, which must not be taken for damage in a student's archive."""


@dataclass
class Unpacked:
    """One submission's files, with archives opened."""

    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    refusal: str = ""
    _entries: int = 0
    _bytes: int = 0
    _kept: int = 0


def unpack(entries: Iterable[Entry]) -> Unpacked:
    result, links, large = Unpacked(), list[str](), list[str]()
    try:
        _take(list(entries), "", 0, result, links, large)
    except Refused as refusal:
        result.refusal = str(refusal)
    except DiskTrouble as trouble:
        raise trouble.args[0] from None
    if links:
        result.notes.append(
            f"Did not follow {some(links)}: a link, or a path that leads outside the submission."
        )
    if large:
        result.notes.append(f"Left out {some(large)}: larger than {MAX_FILE_BYTES // MB} MB.")
    return result


def some(names: list[str]) -> str:
    return listed(names if len(names) < 5 else [*names[:3], f"{len(names) - 3} more"])


def _take(
    entries: list[Entry],
    prefix: str,
    depth: int,
    into: Unpacked,
    links: list[str],
    large: list[str],
) -> None:
    environments = tuple(
        e.name.removesuffix("pyvenv.cfg") for e in entries if e.name.endswith("/pyvenv.cfg")
    )
    into._entries += len(entries)
    for entry in entries:
        name = prefix + entry.name
        if entry.is_folder or is_clutter(entry.name) or entry.name.startswith(environments):
            continue
        if entry.open is None:
            links.append(name)
            continue
        try:
            if into._entries > MAX_ENTRIES or len(into.files) >= MAX_KEPT_FILES:
                raise Refused(
                    f"is among more than {min(into._entries - 1, MAX_KEPT_FILES):,} files"
                )
            if name.lower().endswith(".py") and entry.size > MAX_CODE_BYTES:
                raise Refused(
                    f"is {entry.size / MB:,.0f} MB, and a Python file may be up to {MAX_CODE_BYTES // MB} MB"
                )
            into._bytes += entry.size
            if into._bytes > MAX_UNPACKED_BYTES:
                raise Refused(f"takes the submission past {MAX_UNPACKED_BYTES // MB:,} MB")
            if ARCHIVE_ENDING.search(name):
                _open_nested(entry, name, depth, into, links, large)
            elif entry.size > MAX_FILE_BYTES:
                large.append(name)
            else:
                _keep(entry, name, into)
        except Refused as refusal:
            raise Refused(
                str(refusal) if str(refusal).endswith(".") else f"{name} {refusal}."
            ) from None
        except DAMAGE as error:
            reason = (
                "can't be read without permission"
                if isinstance(error, PermissionError)
                else "is damaged or cut off"
            )
            raise Refused(f"{name} {reason}.") from None


def _keep(entry: Entry, name: str, into: Unpacked) -> None:
    assert entry.open
    with entry.open() as file:
        content = (
            b"".join(iter(partial(file.read, MB), b"")) if entry.size > MB else file.read(MB + 1)
        )
    into._kept += len(content)
    if into._kept > MAX_KEPT_BYTES:
        raise Refused(f"takes the submission past {MAX_KEPT_BYTES // MB} MB")
    if (
        into.files.get(name, content) != content
    ):  # Two entries of one name are two candidates, on an equal footing.
        into.files[f"{len(into.files)}a/{name}"] = into.files.pop(name)
        name = f"{len(into.files)}b/{name}"
    into.files[name] = content


def _open_nested(
    entry: Entry, name: str, depth: int, into: Unpacked, links: list[str], large: list[str]
) -> None:
    assert entry.open
    if depth >= MAX_DEPTH:
        raise Refused(f"lies more than {MAX_DEPTH} archives deep")
    with ExitStack() as stack:
        file = _spool(stack.enter_context(entry.open()), stack, MAX_UNPACKED_BYTES)
        _take(list_archive(file, name, stack), f"{name}/", depth + 1, into, links, large)
