"""Sets aside what doesn't compile, a piece at a time, and keeps every line's number."""

from __future__ import annotations

import re

from msgspec.structs import replace

from grader.languages.interface import Language, Problem, Sources

from .lexing import Function, blanked, functions, line_at, without_prose


class Mending:
    """A body with an error becomes a trap, which names the problem when a test reaches it."""

    def __init__(self, language: Language, sources: Sources) -> None:
        self._language = language
        self.sources = dict(sources)
        self.problems: list[Problem] = []
        self.broken: dict[str, Problem] = {}
        """The functions that were trapped or taken out."""
        self.left_out: list[Problem] = []
        """Of the lines outside any function."""
        self._gone: dict[str, Problem] = {}
        """Names that were declared in what has been taken out."""
        self._trapped: set[tuple[str, int]] = set()

    def set_aside(self, problem: Problem) -> bool:
        """False if there is nothing more to be done."""
        text = self.sources.get(problem.file)
        if text is None or not self._language.trap:
            self.problems.append(problem)
            return False
        found = functions(text, within_a_class=self._language.has_only_methods)
        if unpaired := next((each for each in found if each.surplus), None):
            self._trap(problem.file, unpaired, _about_braces(problem, text, unpaired))
        else:
            self._set_aside_line(self._first_cause(problem, text), problem, found)
        return self.sources[problem.file] != text

    def _set_aside_line(self, cause: Problem, problem: Problem, found: list[Function]) -> None:
        file, text = problem.file, self.sources[problem.file]
        for function in found:
            first, last = line_at(text, function.start), line_at(text, function.end)
            if first <= problem.line <= last:
                if (file, first) in self._trapped:  # So the error is in its first line.
                    self._take_out(file, function.start, function.end, [function.name], cause)
                else:
                    self._trap(file, function, cause)
                return
        self._take_out_line(problem, cause)

    def _take_out_line(self, problem: Problem, cause: Problem) -> None:
        """With the block that it opens, which is a function whose first line can't be read."""
        code = without_prose(self.sources[problem.file])
        lines = code.split("\n")
        start = sum(len(line) + 1 for line in lines[: problem.line - 1])
        end = start + len("".join(lines[problem.line - 1 : problem.line]))
        if code[end:].lstrip().startswith("{"):
            end = code.index("{", end) + 1
        while code.count("{", start, end) > code.count("}", start, end) and "}" in code[end:]:
            end = code.index("}", end) + 1
        names = re.findall(r"(\w+)\s*(?:[(=;\[]|$)", code[start:end].partition("\n")[0])
        if "{" not in code[start:end]:
            self.left_out.append(cause)
        self._take_out(problem.file, start, end, names[:1], cause)

    def _trap(self, file: str, function: Function, cause: Problem) -> None:
        text = self.sources[file]
        trap = self._language.trap.format(number=len(self.problems))
        line_ends = "\n" * text.count("\n", function.body, function.end)
        self.sources[file] = f"{text[: function.body]}{{ {trap}{line_ends} }}{text[function.end :]}"
        self._trapped.add((file, line_at(text, function.start)))
        self.problems.append(cause)
        self.broken[function.name] = cause

    def _take_out(self, file: str, start: int, end: int, names: list[str], cause: Problem) -> None:
        text = self.sources[file]
        self.sources[file] = text[:start] + blanked(text[start:end]) + text[end:]
        self.problems.append(cause)
        for name in names:
            self._gone[name] = self.broken[name] = cause

    def _first_cause(self, problem: Problem, text: str) -> Problem:
        """An error that only comes of what was taken out is told as that one's."""
        line = "".join(text.split("\n")[problem.line - 1 : problem.line])
        words = [word for word in re.findall(r"\w+", line) if word in self._gone]
        about = [word for word in words if re.search(rf"\b{word}\b", problem.cause)]
        return self._gone[about[0]] if about else problem


def _about_braces(problem: Problem, text: str, function: Function) -> Problem:
    first, last = line_at(text, function.start), line_at(text, function.end)
    fault = "A } is missing" if function.surplus > 0 else "There is a } too many, or a { too few,"
    if "quote" in problem.cause and first <= problem.line <= last:
        return problem
    cause = f"{fault} in or just after {function.name}. Indent each block to see where."
    return replace(problem, line=first, cause=cause)
