"""A link that answers from a recording where it can, so the reference works out each answer only once.

A reply is filed under a digest of everything said so far in the test, so code with state is replayed faithfully.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from hashlib import sha256

from .launch import Launcher
from .link import Budget, Link
from .peer import Message

Tape = dict[str, str]
_MAX_TAPE_CHARACTERS = 64 * 2**20


class NotRecorded(BaseException):
    """The answer isn't on the tape, and there is no reference to ask."""


class TapedLink(Link):
    def __init__(self, launcher: Launcher, tape: Tape, go_live: Callable[[Link], None] | None) -> None:
        """`go_live` loads the reference into the link that it is given, when first needed."""
        self.tape, self._live, self._go_live, self._loaded = tape, Link(launcher), go_live, False
        self._room = _MAX_TAPE_CHARACTERS
        super().__init__(launcher)

    def begin(self, budget: Budget, *, fresh: bool = True) -> None:
        self._budget = budget
        if fresh:
            self._digest, self._begun = "", False
            self._unsent: list[Message] = []
        elif self._begun:
            self._live.begin(budget, fresh=False)

    def wall_used(self) -> float:
        return self._live.wall_used() if self._begun else 0.0

    def soil(self) -> None:
        self._live.soil()

    def stop(self) -> None:
        self._live.stop()

    def exchange(self, message: Message) -> Message:
        self._digest = sha256((self._digest + json.dumps(message)).encode()).hexdigest()[:24]
        self._unsent.append(message)
        if self._digest in self.tape:
            reply = json.loads(self.tape[self._digest])
        else:
            reply = self._ask_live()
            if (cost := len(text := json.dumps(reply)) + 200) < self._room:
                self.tape[self._digest], self._room = text, self._room - cost
        for stream, printed in reply.get("output", ()):
            self.on_output(stream, printed)
        return dict(reply)

    def _ask_live(self) -> Message:
        if self._go_live is None:
            raise NotRecorded
        if not self._loaded:
            self._go_live(self._live)
            self._loaded = True
        if not self._begun:
            self._live.begin(self._budget)
            self._begun = True
        output: list[tuple[str, str]] = []
        self._live.on_output = lambda stream, text: output.append((stream, text))
        pending, self._unsent = self._unsent, []
        for message in pending:
            output.clear()
            reply = self._live.exchange(message)
        reply.pop("returned", None)
        if "raised" in reply:
            reply["raised"]["frames"] = []  # Nothing about the reference's source belongs on a tape.
        return {**reply, "output": output}
