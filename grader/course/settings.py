"""config.yaml and assignment.yaml, as a typed Course and Lab."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec.structs import replace

from grader.errors import UserError, suggestion
from grader.formats.dates import parse_when
from grader.model import Lateness, Limits, Part

from .kit import KIT_FILE, Kit, read_kit
from .locating import CONFIG_KEYS, check_layout
from .rubric import RubricReader, parse_python
from .yaml_nodes import Node, read_document

ATTEMPT_RULES = ("latest", "first", "best", "latest_on_time")
_SHARED_KEYS = ("limits", "late", "attempt")
_LAB_KEYS = (
    "title",
    "files",
    "provided",
    "due",
    "rubric",
    "setup",
    "strict",
    "cap",
    "mutants_killed",
    "kit",
)


@dataclass(frozen=True)
class Policy:
    """What a course sets for all its labs, and a lab may set for itself."""

    limits: Limits = field(default_factory=Limits)
    late: Lateness = field(default_factory=Lateness)
    attempt: str = "latest"


@dataclass(frozen=True)
class Lab:
    name: str
    title: str
    course: Course
    files: tuple[str, ...]
    parts: tuple[Part, ...]
    policy: Policy
    places: Mapping[str, str]
    """Where each check is written, by its id; and the keys that name files or hold code."""
    provided: tuple[str, ...] = ()
    due: datetime | None = None
    setup: str = ""
    strict: bool = False
    cap: Fraction | None = None
    mutants_killed: Fraction = Fraction(80)
    kit_files: tuple[str, ...] = ()
    kit: Kit | None = None
    """Set if this is a student's copy of the lab."""

    @property
    def folder(self) -> Path:
        return self.course.root / "assignments" / self.name

    @property
    def reference_folder(self) -> Path:
        return self.course.root / "reference" / self.name

    @property
    def max_score(self) -> Fraction:
        return sum((part.points for part in self.parts if not part.bonus), Fraction(0))


@dataclass(frozen=True)
class Course:
    root: Path
    name: str = ""
    zone: tzinfo | None = None
    roster: Path | None = None
    policy: Policy = field(default_factory=Policy)

    def lab_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("assignments/*/assignment.y*ml"))

    def require_labs(self) -> None:
        if not self.lab_names():
            raise UserError(
                f"The course in {self.root} has no labs yet: a lab is a folder in assignments, "
                "with an assignment.yaml. Make one with: grader new LAB --from solution.py"
            )

    def lab(self, name: str) -> Lab:
        name = Path(name).name  # Tab completion gives assignments/NAME/.
        if name not in self.lab_names():
            if name and (self.root / "assignments" / name).is_dir():
                raise UserError(
                    f"{self.root / 'assignments' / name} has no assignment.yaml. Add one."
                )
            self.require_labs()
            raise UserError(
                f"There is no lab named '{name}' in {self.root}. {suggestion(name, self.lab_names())}"
            )
        return _read_lab(self, name)


def load_course(root: Path) -> Course:
    check_layout(root)
    document = read_document(root / "config.yaml") if (root / "config.yaml").exists() else None
    keys = document.mapping(CONFIG_KEYS) if document else {}
    return Course(
        root,
        keys["course"].text().strip() if "course" in keys else "",
        _zone(keys["timezone"]) if "timezone" in keys else None,
        root / Path(keys["roster"].text().strip().replace("\\", "/")).expanduser()
        if "roster" in keys
        else None,
        _policy(keys, Policy()),
    )


def _zone(node: Node) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    name = node.text().strip()
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if (folded := name.lower().replace(" ", "_")) in zones:
        return ZoneInfo(zones[folded])
    cities = [zone for key, zone in zones.items() if key.endswith(f"/{folded}")]
    advice = suggestion(cities[0] if cities else name, zones.values())
    node.fail(
        f"'{name}' is not a time zone. {advice if advice.startswith('Did') else 'Use one like Europe/Paris.'}"
    )


def _policy(keys: dict[str, Node], inherited: Policy) -> Policy:
    limits: dict[str, Any] = {}
    for key, node in (
        keys["limits"].mapping(Limits.__struct_fields__).items() if "limits" in keys else ()
    ):
        least = {"memory_mb": 16, "output_kb": 1}.get(key)
        limits[key] = node.whole(least, 65_536) if least else float(node.number(0.01, 3600))
    late: dict[str, Any] = {}
    for key, node in (
        keys["late"].mapping(Lateness.__struct_fields__).items() if "late" in keys else ()
    ):
        if key == "percent_per_day":
            late[key] = node.number(0, 100, unit="%")
        else:
            late[key] = node.whole() if key == "max_days" else float(node.number())
    attempt = keys["attempt"].choice(ATTEMPT_RULES) if "attempt" in keys else inherited.attempt
    return Policy(replace(inherited.limits, **limits), replace(inherited.late, **late), attempt)


def _read_lab(course: Course, name: str) -> Lab:
    folder = course.root / "assignments" / name
    path = min(folder.glob("assignment.y*ml"))
    document = read_document(path)
    if document is None:
        raise UserError(f"{path}, line 1: the file is empty. It needs 'files' and 'rubric'.")
    keys = document.mapping((*_LAB_KEYS, *_SHARED_KEYS))
    kit = (
        read_kit(folder / KIT_FILE)
        if "rubric" not in keys and (folder / KIT_FILE).exists()
        else None
    )
    for needed, example in (
        ("files", "files: [lab.py]"),
        ("rubric", "rubric: and a list of parts"),
    ):
        if (needed not in keys or not keys[needed].items()) and not (kit and needed == "rubric"):
            document.fail(f"'{needed}' is missing. Add {example}.")
    reader = RubricReader()
    options: dict[str, Any] = {"kit": kit, "setup": kit.setup} if kit else {}
    if "kit" in keys:
        options["kit_files"] = tuple(_staff_file(item) for item in keys["kit"].items())
    if "provided" in keys:
        options["provided"] = tuple(_staff_file(item) for item in keys["provided"].items())
    if "setup" in keys:
        options["setup"] = keys["setup"].text()
        parse_python(keys["setup"], options["setup"])
    if "strict" in keys:
        options["strict"] = keys["strict"].flag()
    if "cap" in keys:
        options["cap"] = keys["cap"].number()
    if "mutants_killed" in keys:
        options["mutants_killed"] = keys["mutants_killed"].number(0, 100, unit="%")
    if "due" in keys:
        try:
            options["due"] = parse_when(keys["due"].text(), course.zone)
        except ValueError as error:
            keys["due"].fail(f"{error}.")
    reader.places.update({key: keys[key].place() for key in ("setup", "provided") if key in keys})
    title = keys["title"].text().strip() if "title" in keys else name
    parts = kit.parts if kit else reader.read(keys["rubric"])
    reader.places.update(
        {check.id: str(folder / KIT_FILE) for part in parts for check in part.checks if kit}
    )
    return Lab(
        name,
        title,
        course,
        _files(keys["files"]),
        parts,
        _policy(keys, course.policy),
        reader.places,
        **options,
    )


def _files(node: Node) -> tuple[str, ...]:
    for item in node.items():
        path = PurePosixPath(name := item.text().strip())
        if path.name != name or "\\" in name or "," in name or not path.suffix:
            item.fail(
                f"'{name}' must be one file's name, with no folder. For several, write files: [a.py, b.py]."
            )
    if not any(name.endswith(".py") for name in node.texts()):
        node.fail(
            "'files' names no Python file. Add the one that students hand in, such as lab.py."
        )
    return tuple(dict.fromkeys(node.texts()))


def _staff_file(node: Node) -> str:
    path = PurePosixPath(node.text().strip().replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        node.fail(f"'{path}' must be in this lab's folder. Copy it there, and give its name.")
    return str(path)
