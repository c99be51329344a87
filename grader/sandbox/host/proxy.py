"""What a test holds in place of the submission's module."""

from __future__ import annotations

import sys
from opcode import opname
from types import ModuleType
from typing import TYPE_CHECKING, Any

from grader.sandbox.protocol.handles import SPECIAL, is_forwarded

if TYPE_CHECKING:
    from .sandbox import Sandbox


class ModuleProxy(ModuleType):
    _grader_peer: Sandbox

    def __init__(self, sandbox: Sandbox, name: str) -> None:
        super().__init__(name)
        vars(self).update(_grader_peer=sandbox, __file__=str(sandbox.folder / f"{name}.py"))
        del vars(self)["__doc__"]

    def __getattr__(self, name: str) -> Any:
        sandbox = self._grader_peer
        if name == "__all__":
            return sandbox.public_names(self.__name__)
        if not is_forwarded(name):
            raise AttributeError(name)
        # `hasattr` and `mock.patch` only ask whether a name is there. `module.name` and `import` need it.
        caller = sys._getframe(1)
        how = opname[caller.f_code.co_code[caller.f_lasti]]
        return sandbox.lookup(self.__name__, name, needed="CALL" not in how or "INTRINSIC" in how)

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
    """Stands for a name that wasn't defined while test files are imported, so that only its users fail."""

    def __init__(self, sandbox: Sandbox, name: str) -> None:
        self._grader_peer, self._grader_name = sandbox, name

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


for _special in {*SPECIAL, "__instancecheck__", "__subclasscheck__"} - {"__repr__", "__hash__"}:
    setattr(Missing, _special, Missing._grader_use)
