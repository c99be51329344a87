"""A language that a course describes by a build and a run command: whole programs only."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from grader.languages.interface import Command, Language, Problem, Sources, Toolchain, Workshop
from grader.languages.wording import compile_error
from grader.model.lab import Building, Commands

_OWN_MB = 200


class Custom(Language):
    def __init__(self, commands: Commands) -> None:
        self.name = commands.name
        self.endings = (commands.ending,)
        firsts = [words[0] for words in (commands.build, commands.run) if words]
        self.programs = tuple(dict.fromkeys(name for name in firsts if "{" not in name))

    def how_to_install(self) -> str:
        return "Install it, or correct 'languages' in config.yaml."

    def toolchain(self, workshop: Workshop, building: Building) -> Toolchain:
        return ByCommands(workshop, building)


class ByCommands(Toolchain):
    @property
    def _commands(self) -> Commands:
        assert self.building.commands
        return self.building.commands

    def _command(self, words: Sequence[str], files: Sequence[str], *needs: str) -> Command:
        build = self.workshop.build
        paths = [str(build / name) for name in files]
        arguments: list[str] = []
        for word in words:
            filled = word.replace("{file}", paths[0]).replace("{program}", str(build / "program"))
            arguments += paths if word == "{files}" else [filled]
        first = shutil.which(arguments[0]) or arguments[0]
        return Command(
            (first, *arguments[1:]),
            runs=(str(Path(first).resolve()), str(build), *self._commands.paths),
            needs=("processor control", "own facts", *needs),
            spare_mb=_OWN_MB,
            spare_seconds=1,
        )

    def compile(self, sources: Sources, *, is_mended: bool) -> Problem | None:
        if not self._commands.build:
            return None
        command = self._command(self._commands.build, list(sources), "processes")
        done = self.workshop.use(command, self.workshop.build)
        if done.succeeded:
            for path in self.workshop.build.iterdir():
                path.chmod(0o755)
            return None
        text = done.text.replace(f"{self.workshop.build}/", "")
        for file in sources:
            if found := re.search(rf".*{re.escape(file)}(?:[:(]| line )(\d{{1,9}}).*", text):
                return Problem(file, int(found[1]), compile_error(found[0], {}))
        return Problem("", 0, compile_error(text or "nothing", {}))

    def program(self, file: str) -> Command:
        return self._command(self._commands.run, [file])
