"""Who handed in what, and when, from the names that each platform gives its files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

import yaml

from grader.errors import UserError
from grader.formats.dates import parse_moment
from grader.formats.text import decode_text
from grader.model import Student

from .archives import ARCHIVE_ENDING, DAMAGE, Entry, Refused

METADATA = "submission_metadata.yml"
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z\d]+)_(?:\d+_(?P<file>.+)|(?P<text>text|link)\.html)"
)
_MOODLE = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z]+)(?:_(?P<file>.*))?", re.S
)
_BLACKBOARD = re.compile(
    r"(?P<head>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)", re.S
)
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<date>[^-]{3,20}? \d{4}),? (?P<hour>\d\d?)[:_]?(?P<minute>\d\d)"
    r"(?:\s?(?P<half>[AaPp][Mm]))?(?: - (?P<file>.+))?",
    re.S,
)


@dataclass
class Handin:
    """One attempt by one student or group, not yet opened."""

    students: tuple[Student, ...]
    entries: list[Entry] = field(default_factory=list)
    submitted: datetime | None = None
    marked_late: bool = False
    group: str = ""
    source: str = ""
    notes: list[str] = field(default_factory=list)
    sequence: int = 0
    is_lone_file: bool = False
    """Its one file is named after the student, so the name says nothing of what it is."""


@dataclass(frozen=True)
class Label:
    """What a name at the top of a download says."""

    id: str
    file: str = ""
    name: str | None = None
    submitted: datetime | None = None
    late: bool = False
    source: str = ""
    sequence: int = 0


def parse_canvas(name: str, known_ids: Collection[str] = ()) -> Label | None:
    if found := _CANVAS_ANONYMOUS.fullmatch(name):
        return Label(
            found["id"], found["file"] or f"{found['text']}.html", late=bool(found["late"])
        )
    fields = name.split("_")
    options = [
        position
        for position, (user, after) in enumerate(pairwise(fields))
        if position and user.isascii() and user.isdigit()
        and ((after.isdigit() and any(fields[position + 2 :])) or fields[position + 1 :] in (["text.html"], ["link.html"]))
    ]  # fmt: skip
    is_dated = re.search(r"_(19|20)\d\d_\d\d_\d\d(\D|$)", name) and len(options) < 3
    if (
        not options
        or (is_dated and len(fields[options[0] + 1]) == 2)
        or not re.fullmatch(r"\w*", "".join(fields[: options[0]]))
    ):
        return None
    # A name may end in a number, as "team_2" does, and a file's name may start with one.
    at = min(
        options,
        key=lambda p: (fields[p - 1] != "LATE", fields[p] not in known_ids, len(fields[p]) < 3, p),
    )
    late = fields[at - 1] == "LATE"
    file, student = "_".join(fields[at + 2 :]) or fields[-1], "_".join(fields[: at - late]) or None
    return Label(
        fields[at],
        file,
        student,
        late=late,
        sequence=int(fields[at + 1]) if fields[at + 1].isdecimal() else 0,
    )


def parse_moodle(name: str) -> Label | None:
    if not (found := _MOODLE.fullmatch(name)):
        return None
    head = name[: found.start("plugin")] + "file" + "_" * (found["file"] == "")
    return Label(found["id"] or found["name"], found["file"] or "", found["name"], source=head)


def parse_brightspace(name: str) -> Label | None:
    if not (found := _BRIGHTSPACE.fullmatch(name)):
        return None
    submitted = None
    with suppress(ValueError):
        submitted = parse_moment(
            f"{found['date']} {found['hour']}:{found['minute']} {found['half'] or ''}"
        )
    head = name[: found.start("file") - 3] if found["file"] else name
    return Label(
        found["id"],
        found["file"] or "",
        found["name"],
        submitted,
        source=head + " - " * bool(found["file"]),
    )


def parse_blackboard(name: str) -> Label | None:
    """The id still has the assignment's title in front of it."""
    with suppress(ValueError):
        if found := _BLACKBOARD.fullmatch(name):
            return Label(
                found["head"],
                found["file"] or "",
                submitted=datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S"),
            )
    return None


Groups = dict[str, list[Entry]]
"""A download's entries by their first path part, named by the rest. A file at the top has an empty name."""


def recognise(groups: Groups) -> str:
    """The platform, or nothing for a plain folder."""
    if METADATA in groups:
        return "gradescope"
    for platform, parse in (
        ("moodle", parse_moodle),
        ("blackboard", parse_blackboard),
        ("brightspace", parse_brightspace),
    ):
        if any(map(parse, groups)):
            return platform
    # Canvas's pattern is loose enough to turn up by chance. In its downloads, only files have it, and nearly all do.
    fitting = [
        top
        for top, entries in groups.items()
        if parse_canvas(top) and not entries[0].name and not entries[0].is_folder
    ]
    return "canvas" if 2 * len(fitting) >= len(groups) and fitting else ""


def read_handins(platform: str, groups: Groups, known_ids: Collection[str]) -> list[Handin]:
    """Takes out of `groups` all that the platform's pattern accounts for."""
    if platform == "gradescope":
        return list(_gradescope(groups))
    parsers: dict[str, Callable[[str], Label | None]] = {
        "canvas": lambda name: parse_canvas(name, known_ids),
        "moodle": parse_moodle,
        "blackboard": parse_blackboard,
        "brightspace": parse_brightspace,
    }
    handins: dict[tuple[str, object], Handin] = {}
    for top in list(groups):
        if label := parsers[platform](top):
            student = Student(label.id, label.name, label.id, platform=platform)
            when = label.submitted or (
                label.source.removesuffix(" - ") if platform == "brightspace" else None
            )
            handin = handins.setdefault(
                (label.id, when), Handin((student,), [], label.submitted, source=label.source)
            )
            handin.marked_late |= label.late
            handin.sequence = max(handin.sequence, label.sequence)
            handin.entries += [
                entry.renamed(f"{label.file}/{entry.name}".strip("/")) for entry in groups.pop(top)
            ]
    if platform == "blackboard":
        _read_receipts(list(handins.values()), known_ids)
    return sorted(handins.values(), key=lambda handin: handin.submitted or datetime.min)


def _text_of(entry: Entry, most: int) -> str:
    if entry.open is None or entry.size > most:
        raise Refused(f"is a link, or larger than {most // 2**20} MB")
    with entry.open() as file:
        return decode_text(b"".join(iter(lambda: file.read(2**20), b"")))


def _read_receipts(handins: list[Handin], known_ids: Collection[str]) -> None:
    """Blackboard runs the title and the username together, and both may hold underscores."""
    people: dict[str, tuple[str, str]] = {}
    for handin in handins:
        text = ""
        for receipt in [entry for entry in handin.entries if not entry.name]:
            handin.entries.remove(receipt)
            with suppress(Refused, *DAMAGE):
                text = _text_of(receipt, 2**22)
        head = handin.students[0].id
        if (
            found := re.match(r"\s*[^:\n]+:\s*(.*)\(([^()\n]+)\)[ \t]*$", text, re.M)
        ) and head.endswith(f"_{found[2]}"):
            people[head] = found[2], found[1].strip()
        listing = text.rpartition("\nFiles:")[2]  # What comes before it, the student wrote.
        pairs = re.findall(r"Original filename: *(.+)\n\s*Filename: *(.+)", listing)
        restored = {
            label.file: original.strip()
            for original, name in pairs
            if (label := parse_blackboard(name.strip()))
        }
        handin.entries = [
            e.renamed(restored.get(e.name, e.name).replace("\\", "/").rpartition("/")[2])
            if "/" not in e.name
            else e
            for e in handin.entries
        ]
        if not handin.entries and re.search(
            r"Submission Field:\s*\n(?!\s*There (is|are) no|\s*Comments:)\s*\S", text
        ):
            handin.notes.append("Text was typed into the platform, and no file was attached.")
    heads = {handin.students[0].id for handin in handins}
    titles = {head.removesuffix(username) for head, (username, _) in people.items()}
    shared = os.path.commonprefix(list(heads)).rpartition("_")[0] + "_" if len(heads) > 1 else ""
    for handin in handins:
        head = handin.students[0].id
        tails = [head[found.end() :] for found in re.finditer("_", head)]
        guesses = [head.removeprefix(title) for title in titles if head.startswith(title)]
        guesses += [tail for tail in tails if tail.casefold() in known_ids]
        guesses += [head.removeprefix(shared)] if len(shared) > 1 else []
        guesses += [re.sub(r"^[^_]*_(\d\d?_)*(?=.)", "", head)]
        username, name = people.get(head, (guesses[0], None))
        handin.students = (Student(username, name, username, platform="blackboard"),)


def _gradescope(groups: Groups) -> Iterator[Handin]:
    try:
        text = re.sub(r"(?m)^(\.\.\.|---)[ \t]*$", "", _text_of(groups.pop(METADATA)[0], 2**29))
        records = dict(yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)) or {})
        for folder, record in records.items():
            students = tuple(filter(None, map(_submitter, record.get(":submitters") or ())))
            if students:
                handin = Handin(
                    students, groups.pop(folder, []), group=folder if len(students) > 1 else ""
                )
                with suppress(ValueError):
                    handin.submitted = parse_moment(str(record.get(":created_at")))
                yield handin
    except (yaml.YAMLError, Refused, AttributeError, TypeError, *DAMAGE) as error:
        raise UserError(
            f"{METADATA} in the download can't be read ({error}). Export it from Gradescope again."
        ) from None


def _submitter(record: dict[str, str]) -> Student | None:
    sid, email, name = (str(record.get(key) or "").strip() for key in (":sid", ":email", ":name"))
    sid = "" if sid in ("null", "~") else sid
    who = sid or email or name
    return (
        Student(who, name or None, who, (email,) if email else (), platform="gradescope")
        if who
        else None
    )


def plain_handins(groups: Groups, slug: str = "") -> list[Handin]:
    """A subfolder, a file or an archive for each student. `slug` starts the names of cloned repositories."""
    handins: dict[str, Handin] = {}
    for top, entries in groups.items():
        is_file = not entries[0].name and not entries[0].is_folder
        who = top
        if is_file:
            ending = ARCHIVE_ENDING.search(top) or re.search(r"(?i)(\.py)?\.[a-z\d]{1,5}$", top)
            who = top[: ending.start()] if ending and ending.start() else top
        aliases = (who.removeprefix(slug),) if slug and who.startswith(slug) else ()
        handin = handins.setdefault(
            who, Handin((Student(who, aliases=aliases),), is_lone_file=True)
        )
        handin.is_lone_file &= is_file and not handin.entries and not ARCHIVE_ENDING.search(top)
        handin.entries += [entry.renamed(entry.name or top) for entry in entries]
    return list(handins.values())
