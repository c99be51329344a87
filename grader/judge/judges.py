"""The one way to a judge, whatever the lab's language."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from grader.languages import language_of
from grader.model import LabBundle, Run

from .answer_key import AnswerKey
from .tools import require_tools


class AnyJudge(Protocol):
    """Made once in a process for one lab, asked about any number of submissions, and closed."""

    bundle: LabBundle
    key: AnswerKey

    def record(self, places: Mapping[str, str]) -> AnswerKey:
        """Run the reference. `places` says where each check is written. Raises LabError."""

    def grade(
        self,
        files: Mapping[str, bytes],
        tests: Collection[str] | None = None,
        *,
        fail_fast: bool = False,
        at_home: bool = False,
    ) -> Run:
        """Judge one submission on the tests with these ids, or on all.

        If `fail_fast`, stop at the first failure. If `at_home`, don't keep the student waiting.
        Raises SandboxError or LabError if the fault is not the student's.
        """

    def close(self) -> None: ...


def open_judge(bundle: LabBundle, key: AnswerKey, secrets: Iterable[str] = ()) -> AnyJudge:
    """`secrets` are folders that no student may read. Each judge is slow to import."""
    require_tools(bundle, key)
    if language_of(bundle.files).is_compiled:
        from .compiled.judge import CompiledJudge

        return CompiledJudge(bundle, key, secrets)
    from .judge import Judge

    return Judge(bundle, key, secrets)
