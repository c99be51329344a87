"""What a test holds in place of the submission's module."""

from __future__ import annotations

import sys
from opcode import opname
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from grader.sandbox.protocol.handles import SPECIAL, is_forwarded

if TYPE_CHECKING:
    from .sandbox import Sandbox


def needs_the_name(caller: FrameType) -> bool:
    """Whether a frame that is looking up an attribute can't do without it.

    `module.name` and `from module import name` need it. `hasattr`, `getattr` and `mock.patch` only
    ask whether it is there. Python tells `__getattr__` nothing of this, but only the askers are in
    the middle of a call.
    """
    instruction = opname[caller.f_code.co_code[caller.f_lasti]]
    # From Python 3.12, `import *` is a CALL_INTRINSIC_1.
    return "CALL" not in instruction or "INTRINSIC" in instruction


class ModuleProxy(ModuleType):
    """One for each graded module. It lasts as long as its Sandbox, whichever program is loaded."""

    _grader_peer: Sandbox

    def __init__(self, sandbox: Sandbox, name: str) -> None:
        super().__init__(name)
        vars(self).update(_grader_peer=sandbox, __file__=str(sandbox.folder / f"{name}.py"))
        del vars(self)["__doc__"]  # The docstring is the submission's, and is asked for.

    def __getattr__(self, name: str) -> Any:
        sandbox = self._grader_peer
        if name == "__all__":
            return sandbox.public_names(self.__name__)
        if not is_forwarded(name):
            raise AttributeError(name)
        return sandbox.lookup(self.__name__, name, needed=needs_the_name(sys._getframe(1)))

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            vars(self)[name] = value
        else:
            self._grader_peer.change("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._grader_peer.change("delattr", self, name)

    def __dir__(self) -> list[str]:
        return self._grader_peer.public_names(self.__name__)

    def __repr__(self) -> str:
        return f"<module {self.__name__!r}>"

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return self._grader_peer.attribute(self, "__doc__")


class Missing:
    """Stands for an undefined name while test files are imported, so that only its users fail.

    Until the tests start, any use of it gives it back. After that, any use fails the test.
    """

    def __init__(self, sandbox: Sandbox, name: str) -> None:
        self._grader_peer = sandbox
        self._grader_name = name

    def _grader_use(self, *args: Any, **kwargs: Any) -> Missing:
        if not self._grader_peer.is_collecting:
            self._grader_peer.fail("missing", self._grader_name)
        return self

    def __getattr__(self, name: str) -> Any:
        if not is_forwarded(name):
            raise AttributeError(name)
        return self._grader_use()

    def __repr__(self) -> str:
        return self._grader_name


# Python looks for special methods on the class, so `__getattr__` never hears of them.
for _special in {*SPECIAL, "__instancecheck__", "__subclasscheck__"} - {"__repr__", "__hash__"}:
    setattr(Missing, _special, Missing._grader_use)
