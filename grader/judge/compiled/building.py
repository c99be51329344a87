"""One submission, built: with what doesn't compile set aside, and words for what goes wrong."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from msgspec.structs import replace

from grader.judge.feedback.outcomes import failed
from grader.languages.braces.mending import Mending
from grader.languages.interface import Language, Place, Problem, Sources, Toolchain
from grader.model import Failure, LabBundle, Outcome
from grader.model.results import Remark

from .project import Project
from .workshop import Workshop

_MOST_PROBLEMS = 30
_MOST_WARNINGS = 3
_LONGEST_SOURCE = 200


class Build:
    """It is the workshop's until the next one is made."""

    def __init__(
        self,
        files: Mapping[str, bytes],
        bundle: LabBundle,
        language: Language,
        toolchain: Toolchain,
        workshop: Workshop,
        *,
        may_mend: bool,
    ) -> None:
        self.bundle = bundle
        self.language = language
        self.toolchain = toolchain
        self.workshop = workshop
        files = {**files, **{name: bundle.staff_files[name] for name in bundle.provided}}
        self._project = Project(files, bundle, language)
        self.mending = Mending(language, self._project.as_compiled(self.written))
        self.fatal = self._compile(may_mend)
        """The outcome of every test, if nothing could be built."""
        self.data = {
            name: content
            for name, content in files.items()
            if name not in self.written and not name.lower().endswith(language.endings)
        }

    @property
    def written(self) -> Sources:
        return self._project.written

    def _compile(self, may_mend: bool) -> Outcome | None:
        mending = self.mending
        for attempt in range(_MOST_PROBLEMS):
            problem = self._compile_with_spare_files(is_mended=attempt > 0)
            if problem is None:
                return None
            if not may_mend:
                mending.problems.append(problem)
            if not may_mend or not mending.set_aside(problem):
                break
        return self.syntax_failure(mending.problems[0])

    def _compile_with_spare_files(self, *, is_mended: bool) -> Problem | None:
        """A file is kept if it has what the linker lacked, and nothing that another has."""
        problem = self._compile_these(self.mending.sources, is_mended)
        while problem and (spare := self._project.next_to_try(problem.undefined)):
            more = self._project.as_compiled(spare)
            after = self._compile_these(self.mending.sources | more, is_mended)
            if after is None or (after.undefined != problem.undefined and not after.is_a_clash):
                self._project.written |= spare
                self.mending.sources |= more
                problem = after
        return problem

    def _compile_these(self, sources: Sources, is_mended: bool) -> Problem | None:
        texts = {name: text.encode(errors="replace") for name, text in sources.items()}
        self.workshop.lay(self.workshop.build, texts)
        return self.toolchain.compile(sources, is_mended=is_mended)

    def notes(self, outcomes: Iterable[Outcome]) -> list[str]:
        """Of the problems that none of these tests has reached."""
        told = {(each.failure.file, each.failure.line) for each in outcomes if each.failure}
        notes = []
        for each in () if self.fatal else dict.fromkeys(self.mending.problems):
            if (each.file, each.line) not in told:
                what = "Line" if each in self.mending.left_out else "The function around line"
                notes.append(
                    f"{what} {each.line} of {each.file} was left out, "
                    f"so that the rest could be tested. {each.cause}"
                )
        return notes

    @cached_property
    def _warnings(self) -> list[Problem]:
        """The first of each, since a variable with no value is warned of at every use."""
        first: dict[str, Problem] = {}
        for each in self.toolchain.warnings():
            first.setdefault(each.cause, each)
        return list(first.values())[:_MOST_WARNINGS]

    def why_lost(self, name: str) -> Outcome | None:
        """For a function that was written, and went with something that doesn't compile."""
        mending = self.mending
        if name in mending.broken:
            return self.syntax_failure(mending.broken[name])
        written, kept = (
            any(name in self.language.defined_names(text) for text in texts.values())
            for texts in (self.written, mending.sources)
        )
        return self.syntax_failure(mending.problems[0]) if written and not kept else None

    def syntax_failure(self, problem: Problem) -> Outcome:
        failure = self.placed(Failure(problem.cause), [(problem.file, problem.line)])
        return failed("syntax", failure, sameness=problem.cause)

    def placed(self, failure: Failure, places: Iterable[Place]) -> Failure:
        """At the first place that is the student's own, or else in what they were given."""
        known = [place for place in map(self._known, places) if place]
        own = [place for place in known if place[0] not in self.bundle.provided]
        for file, line in own or known:
            source, place = self.line(file, line), self._in_words(file, line)
            return replace(failure, file=file, line=line, source=source, place=place)
        return failure

    def _in_words(self, file: str, line: int) -> str:
        return f"line {line} of {file}" if len(self.written) > 1 else f"line {line}"

    def _known(self, place: Place) -> Place | None:
        """A runtime may give a file's name without its folder."""
        file, line = place
        names = [name for name in self.written if f"/{name}".endswith(f"/{file}")]
        return (names[0], line) if names and line else None

    def line(self, file: str, number: int) -> str:
        return "".join(self.written[file].split("\n")[number - 1 : number]).strip()[
            :_LONGEST_SOURCE
        ]

    def with_warnings(self, outcome: Outcome) -> Outcome:
        if outcome.failure is None or outcome.word in ("syntax", "missing"):
            return outcome
        remarks = tuple(
            Remark(
                each.cause,
                each.file,
                each.line,
                self._in_words(each.file, each.line),
                self.line(each.file, each.line),
            )
            for each in self._warnings
        )
        return replace(outcome, failure=replace(outcome.failure, remarks=remarks))
