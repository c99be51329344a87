"""The trusted end of the conversation with one program."""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any, NoReturn

from .console import Console
from .handles import CannotCross, Mirror, is_remote
from .link import Breach, Budget, Frame, Link, Program, read_frames
from .peer import Message, Peer
from .proxy import Missing, ModuleProxy
from .scratch import lay
from .wire import Decoder, Encoder, WireError, check_expansion

_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, ImportError)
_ALLOWED_OPS = frozenset({"call", "getattr", "setattr", "delattr", "special"})
_PATCHABLE = {"print": print, "open": open}
_MAX_UNANSWERED = 20


@dataclass
class Call:
    """A call into the sandbox. The arguments are kept as they were sent, before the call could change them."""

    name: str
    sent: Any
    result: Any = None
    returned: bool = False
    returned_at: tuple[Frame, ...] = ()

    def arguments(self, opaque: Callable[[str], Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        def foreign(data: list[Any], _: Decoder) -> Any:
            described = data[2] if data[0] in ("object", "error") else data
            if described[0] == "yours":
                return opaque(described[1].partition(":")[2] if isinstance(described[1], str) else "<object>")
            return opaque(described[2] if described[0] == "shared" else f"<{described[3]}>")

        _, args, kwargs = Decoder(foreign).decode(self.sent)
        return args, dict(kwargs)


def frames_of(error: BaseException) -> tuple[Frame, ...] | None:
    """The sandboxed code's frames, if that is where the error came from."""
    return error.frames if isinstance(error, Breach) else vars(error).get("_grader_frames")


def was_thrown(error: BaseException) -> bool:
    """Whether a `raise` or `assert` statement in the sandboxed code threw it."""
    return bool(vars(error).get("_grader_thrown"))


class Sandbox(Peer):
    def __init__(self, link: Link, modules: Sequence[str]) -> None:
        """A name that one of `modules` lacks is looked for in the others."""
        super().__init__()
        self.link, self.folder = link, link.launcher.folder
        self.modules = {name: ModuleProxy(self, name) for name in modules}
        self.collecting = False
        self.expected_names: Iterable[str] = ()
        self.used_names: set[str] = set()
        self.requests = self.lookups = 0
        self._reset()
        self.begin(Budget())

    def _reset(self) -> None:
        self._imports, self._import_refs, self._mirrors = {}, {}, {}
        self._defined: dict[str, list[str]] = {}
        self._functions: dict[str, dict[str, Any]] = {}
        for name, proxy in self.modules.items():
            self._adopt(f"{name}:", proxy)

    def load(self, program: Program) -> None:
        self.link.load(program)
        self._reset()

    def learn(self, module: str) -> None:
        """Import the module and note what it defines, which saves asking in every test."""
        found = self.request("names", module)
        with self._distrusting():
            if [type(part) for part in tuple.__iter__(found)] != [list, dict]:
                raise TypeError
            self._defined[module], self._functions[module] = [str.__str__(name) for name in found[0]], found[1]

    def begin(self, budget: Budget, *, fresh: bool = True, echo: bool = False) -> None:
        self.link.begin(budget, fresh=fresh)
        self.console = Console(echo=echo)
        self.link.on_output = lambda stream, text: self.console.write(stream, text)
        self.breach: Breach | None = None
        self.last_call: Call | None = None
        self.starved_at: tuple[Frame, ...] = ()
        self._reading_out, self._depth = False, 0
        if fresh:
            self._builtins = dict(_PATCHABLE)
            self._start_afresh()

    def reimport(self) -> None:
        """A fresh module within the same test, and the same limits."""
        self.link.reimport()
        self.console = Console()
        self._start_afresh()

    def restart(self) -> None:
        """A new process within the same test, with the same working folder."""
        self.link.stop()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.forget_objects()
        self._labels: dict[int, str] = {}
        self._borrowed: list[tuple[Any, str, Any, Any]] = []
        self._changed = False

    def make_folder(self, name: str) -> Path:
        """An empty folder that both the test and the code can use."""
        lay(self.folder, {f"{name}/.keep": b""})
        (self.folder / name / ".keep").unlink()
        return self.folder / name

    def holds_objects(self) -> bool:
        """Whether the test has anything that a fresh import would invalidate."""
        numbered = (local for ref, local in self._imports.items() if isinstance(ref, int))
        return self._changed or bool(self._exports) or any(map(is_remote, numbered))

    def raised(self, error: BaseException) -> bool:
        """Whether the error came out of this sandbox, and not another or the test."""
        return error is self.breach or vars(error).get("_grader_origin") is self

    def fail(self, kind: str, detail: Any = "") -> NoReturn:
        self.breach = self.breach or Breach(kind, detail)
        raise self.breach

    @contextmanager
    def reading_out(self) -> Iterator[None]:
        """Within this, a call's result is made as plain as it can be: iterators are read to their end."""
        self._reading_out = True
        try:
            yield
        finally:
            self._reading_out = False

    # Names

    def defined_names(self) -> list[str]:
        return [name for names in self._defined.values() for name in names]

    def public_names(self, module: str) -> list[str]:
        self.lookups += 1
        names = self._defined[module] if module in self._defined else self.request("names", module)[0]
        return [name for name in dict.fromkeys([*names, *self.expected_names]) if not name.startswith("_")]

    def lookup(self, module: str, name: str, *, needed: bool = True) -> Any:
        self.lookups += 1
        for home in dict.fromkeys([module, *self.modules]):
            if not self._changed and home in self._defined:
                if name in self._functions[home]:
                    self.used_names.add(name)
                    self._labels[id(self._functions[home][name])] = name
                    return self._functions[home][name]
                if name not in self._defined[home] and not self.last_call:
                    continue
            try:
                found = self.attribute(self.modules[home], name)
            except AttributeError as error:
                if frames_of(error):
                    raise
            else:
                self.used_names.add(name)
                return found
        if not needed:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return Missing(self, name) if self.collecting else self.fail("missing", name)

    # Asking

    def request(self, op: str, *args: Any) -> Any:
        if self.breach:
            raise self.breach
        self.requests += 1
        self._depth += 1
        try:
            if self._depth == 1:
                self._catch_up()
            return super().request(op, *args)
        except WireError as error:
            raise CannotCross(f"a value that the test passed {error}") from None
        finally:
            self._depth -= 1

    def _catch_up(self) -> None:
        """Pass on what the test did here that the code would have seen, had they shared a process."""
        for name, known in self._builtins.items():
            if (current := getattr(builtins, name)) is not known:
                self._builtins[name] = current
                self.link.soil()
                super().request("builtin", name, None if current is _PATCHABLE[name] else current)
        for position, (target, name, value, before) in enumerate(self._borrowed):
            if (now := self.encoder().encode(value)) != before:
                self._borrowed[position] = (target, name, value, now)
                super().request("refill", target, name, value)

    def exchange(self, message: Message) -> Message:
        if self._depth == 1 and message.get("op") in ("call", "plain_call") and self.last_call:
            self.last_call.sent = message["args"]
        try:
            return self.link.exchange(message)
        except Breach as breach:
            self.breach = self.breach or breach
            raise

    def call(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        call = Call(self._labels.get(id(target)) or self._label(target), None)
        if not self._depth:
            self.last_call = call
        call.result = self.request("plain_call" if self._reading_out else "call", target, args, tuple(kwargs.items()))
        call.returned = True
        return call.result

    def _label(self, target: Any) -> str:
        ref = self._import_refs.get(id(target))
        return ref.partition(":")[2] if isinstance(ref, str) else type(target).__name__.lower()

    def attribute(self, target: Any, name: str) -> Any:
        if name == "__signature__":
            return _signature(self.request("signature", target))
        value = super().attribute(target, name)
        if is_remote(value):
            self._labels[id(value)] = f"{self._label(target)}.{name}".lstrip(".")
        elif type(value) in (list, dict, set) and not name.startswith("__"):  # As in `lab.board[0][0] = 1`.
            self._borrowed = [*self._borrowed[-7:], (target, name, value, self.encoder().encode(value))]
        return value

    def change(self, op: str, target: Any, name: str, *value: Any) -> None:
        self._changed = True
        if not isinstance(target, ModuleProxy):
            self.link.soil()
        super().change(op, target, name, *value)

    def compare(self, target: Any, name: str, other: Any) -> Any:
        if is_remote(other) and other._grader_peer is self:
            return super().compare(target, name, other)
        # Settled here, since the object could claim to equal anything, and `other` may be the expected answer.
        plain = self.request("plain", target)
        return NotImplemented if plain is NotImplemented or is_remote(plain) else getattr(operator, name)(plain, other)

    # Reading what comes back

    @contextmanager
    def _distrusting(self) -> Iterator[None]:
        try:
            yield
        except WireError as error:
            self.link.stop()
            self.fail("value", str(error))
        except _MALFORMED:
            self.link.stop()
            self.fail("garbled")

    def read_reply(self, message: Message, shared: list[Any]) -> Any:
        with self._distrusting():
            value = super().read_reply(message, shared)
            if self._depth == 1 and self.last_call and not self.last_call.returned:
                self.last_call.returned_at = read_frames(message.get("returned", ()))
            if "raised" in message:
                if not isinstance(value, BaseException):
                    raise TypeError
                where = message["raised"]
                vars(value).update(_grader_frames=read_frames(where["frames"]), _grader_thrown=where["thrown"])
                vars(value)["_grader_origin"] = self
        return value

    def read_request(self, message: Message) -> tuple[str, tuple[Any, ...], list[Any]]:
        with self._distrusting():
            op, args, shared = super().read_request(message)
            # Only what a test handed over may be acted on. A path or a format string made here would be a way out.
            if op != "input" and not (op in _ALLOWED_OPS and self.is_exported(args[0])):
                raise ValueError
            return op, args, shared

    def vet(self, value: Any, decoder: Decoder) -> Any:
        if decoder.has_references:
            check_expansion([value, decoder.shared])
        return value

    def resolve(self, ref: Any) -> Any:
        return self._exports[operator.index(ref)]

    # Answering

    def answer(self, message: Message) -> Message:
        try:
            return super().answer(message)
        except BaseException:
            self.link.stop()  # It is waiting for an answer that won't come.
            raise

    def locate(self, error: BaseException) -> Any:
        if not isinstance(error, Exception):
            raise error
        return {}

    def encode_foreign(self, value: Any, encoder: Encoder) -> list[Any]:
        if type(value) is Missing:
            self.fail("missing", value._grader_name)
        return super().encode_foreign(value, encoder)

    def do_getattr(self, target: Any, name: str) -> Any:
        found = getattr(target, _public(target, name))
        if isinstance(found, FrameType | CodeType | TracebackType | ModuleType):
            raise AttributeError(name)
        return found

    def do_setattr(self, target: Any, name: str, value: Any) -> None:
        setattr(target, _public(target, name), value)

    def do_delattr(self, target: Any, name: str) -> None:
        delattr(target, _public(target, name))

    def do_input(self, prompt: str, how: str, frames: Any) -> str:
        line = self.console.read(str(prompt), whole := how != "line")
        if line is None and how == "pause":  # As in input("Press Enter to quit").
            self.console.unanswered -= 1
            return ""
        if line is not None:
            return line.removesuffix("\n") if whole else line
        self.starved_at = read_frames(frames)
        if self.console.unanswered > _MAX_UNANSWERED:
            self.breach = Breach("input", "", self.starved_at)
            raise self.breach
        if whole:
            raise EOFError("EOF when reading a line")
        return ""


def _signature(parameters: Any) -> Any:
    """Without this, `inspect.signature` would describe the handle, which takes anything."""
    from inspect import Parameter, Signature

    return Signature([Parameter(name, kind, **dict(more)) for name, kind, more in parameters])


def _public(target: Any, name: str) -> str:
    """An AttributeError's `obj` would lead anywhere, and a class's `mro` to classes that open files."""
    private = name.startswith("_") and name != "__name__"
    leads_out = (isinstance(target, BaseException) and name == "obj") or (isinstance(target, type) and name == "mro")
    if type(name) is not str or private or leads_out or isinstance(target, Mirror):
        raise AttributeError(f"{name!r} is not available on an object that a test passed in")
    return name
