"""How a page names students, and links to them."""

from __future__ import annotations

import hmac
import re
from collections.abc import Callable

from msgspec.structs import replace

from grader.model import Scorecard, Student, TestResult

from .listings import Mask

_PSEUDONYM_DIGITS = 5
_SHORTEST_MASKED = 3
_BLOT = "\N{MEDIUM SHADE}" * 4


class People:
    """With a `salt`, names are hidden. Each student then keeps one made-up name."""

    def __init__(self, link: Callable[[str], str], salt: str = "") -> None:
        self.link = link
        self.are_hidden = bool(salt)
        self._salt = salt

    def name(self, student: Student) -> str:
        if not self.are_hidden:
            return student.name or student.id
        code = hmac.digest(self._salt.encode(), student.id.encode(errors="replace"), "sha256")
        return f"Student {code.hex()[:_PSEUDONYM_DIGITS].upper()}"

    def detail(self, student: Student) -> str:
        """What goes beside the name."""
        return student.id if student.name and not self.are_hidden else ""

    def mask(self, student: Student) -> Mask:
        """For text that may hold their name, such as a file's header."""
        if not self.are_hidden:
            return str
        known = [student.id, *student.aliases, *student.known_as, student.platform_id or ""]
        words = {*known, *re.split(r"[\W_]+", f"{student.name or ''} {student.id}")}
        long = [word for word in words if len(word) >= _SHORTEST_MASKED or word == student.id]
        choices = "|".join(map(re.escape, sorted(long, key=len, reverse=True)))
        pattern = re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE)
        return lambda text: pattern.sub(_BLOT, text)

    def masked(self, card: Scorecard) -> Scorecard:
        """With their name blotted out of notes, and of what a failure quotes from their work."""
        if not self.are_hidden:
            return card
        mask = self.mask(card.student)
        parts = [
            replace(part, tests=[_masked_result(result, mask) for result in part.tests])
            for part in card.parts
        ]
        notes, flags = list(map(mask, card.notes)), list(map(mask, card.flags))
        return replace(card, parts=parts, notes=notes, flags=flags)


def _masked_result(result: TestResult, mask: Mask) -> TestResult:
    failure = result.outcome.failure
    if failure is None:
        return result
    failure = replace(
        failure,
        source=mask(failure.source),
        output=mask(failure.output),
        dialogue=mask(failure.dialogue),
        remarks=tuple(replace(each, source=mask(each.source)) for each in failure.remarks),
    )
    return TestResult(result.test, replace(result.outcome, failure=failure))
