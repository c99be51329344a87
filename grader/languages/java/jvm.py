"""Starts a Java virtual machine, and reads what it says of an exception. Scala uses this too."""

from __future__ import annotations

import re
import shutil
import signal
from pathlib import Path

from grader.formats.text import shorten
from grader.languages.interface import Command, Crash, Place, Toolchain
from grader.languages.wording import DIVISION_BY_ZERO, ENDLESS_RECURSION, OUT_OF_MEMORY, advice_for

_OPTIONS = (
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+DisableAttachMechanism",
    "-Xss16m",
    "-Xms16m",
    "-Dfile.encoding=UTF-8",
    "-Duser.language=en",
    "-Duser.country=US",
    "-Djava.awt.headless=true",
    "-Djava.io.tmpdir=.",
)
_OWN_MB = 200
_OWN_SECONDS = 1
_LONGEST_MESSAGE = 200
_UNCAUGHT = re.compile(r'Exception in thread "main" ([\w.$]+)(?:: (.*))?')
_FRAME = re.compile(r"\tat (?!java\.|jdk\.|scala\.)\S+\(([^():]+):(\d{1,9})\)")
_OUTSIDE = "The first is 0, and the last is one less than the length."
_EXCEPTIONS = {
    r"IndexOutOfBounds.*[Ii]ndex:? (-?\d+) out of bounds for length (\d+)": (
        "Index {0} doesn't exist where the length is {1}. " + _OUTSIDE
    ),
    r"IndexOutOfBounds": f"An index is out of range. {_OUTSIDE}",
    r"NullPointer": "Something is null here. Give it a value, with new, before you use it.",
    r"ArithmeticException: / by zero": DIVISION_BY_ZERO,
    r"NumberFormat": "That text is not a number.",
    r"InputMismatch": "The next thing typed is not of the type that this line reads.",
    r"ConcurrentModification": "A collection is changed here while a loop is going through it.",
    r"UnsupportedOperation": "This collection can't be changed. Copy it into a new one first.",
    r"NegativeArraySize": "An array's length can't be below 0.",
    r"Permission denied|not permitted": "Tests allow only the program's own folder.",
}
_STARVED = (
    "Your code reads input here, and there is no more. Check how often it reads, "
    "and use one Scanner for the whole program."
)


class Jvm(Toolchain):
    locating_signal = signal.SIGQUIT
    end_of_location = b'"VM Thread"'

    def java(self, *arguments: str, heap_mb: int = 0, reads: tuple[str, ...] = ()) -> Command:
        home = Path(shutil.which("javac") or shutil.which("java") or "").resolve().parents[1]
        # Debian keeps its settings in /etc, and conda its libraries beside it.
        around = [
            *Path("/etc").glob("java*"),
            *([home.parent] if home.parent.name == "lib" else []),
        ]
        return Command(
            (
                str(home / "bin/java"),
                *_OPTIONS,
                f"-Xmx{heap_mb or self.workshop.memory_mb}m",
                *arguments,
            ),
            reads=(*map(str, around), *reads),
            runs=(str(home),),
            spare_mb=_OWN_MB,
            spare_seconds=_OWN_SECONDS,
        )

    def crash(self, errors: str, exit_code: int | None) -> Crash | None:
        found = _UNCAUGHT.search(errors) if exit_code != 0 else None
        if found is None:
            return None
        report, start = errors[found.start() :], found.start()
        if trap := re.search(r"java.lang.Error: grader-trap (\d{1,3})\b", report):
            return Crash("syntax", "", problem=int(trap[1]), starts_at=start)
        name, message = found[1], found[2]
        if name.endswith("ExceptionInInitializerError"):
            inner = re.search(r"Caused by: ([\w.$]+)(?:: (.*))?", report)
            name, message, report = (
                (inner[1], inner[2], report[inner.start() :]) if inner else (name, message, report)
            )
        name, places = re.split(r"[.$]", name)[-1], self.places(report)
        if name == "OutOfMemoryError":
            return Crash("memory", OUT_OF_MEMORY, places, starts_at=start)
        if name == "NoSuchElementException" and "java.util.Scanner" in report:
            return Crash("input", _STARVED, places, starts_at=start)
        if name == "StackOverflowError":  # Where the stack runs out varies, and this doesn't.
            often = tuple(place for place in places if places.count(place) > 1)
            return Crash(
                "error",
                f"{name}: {ENDLESS_RECURSION}",
                (*sorted(often)[:1], *places),
                starts_at=start,
            )
        said = f"{name}: {shorten(message, _LONGEST_MESSAGE)}" if message else name
        advice = advice_for(said, _EXCEPTIONS)
        cause = (
            f"{name}: {advice}"
            if "doesn't exist" in advice
            else f"{said.rstrip('.')}. {advice}".strip()
        )
        extended = re.search(r"\x01extends (.*)", report)
        raised = (name, *(extended[1].split() if extended else ()))
        return Crash("error", cause, places, raised, starts_at=start)

    def places(self, words: str) -> tuple[Place, ...]:
        return tuple((file, int(line)) for file, line in _FRAME.findall(words))
