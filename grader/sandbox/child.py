"""The untrusted end: imports the submission and does what the judge asks. Nothing here is relied on for a grade."""

from __future__ import annotations

import _thread
import builtins
import json
import marshal
import os
import random
import sys
import time
from binascii import a2b_base64
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from opcode import opmap
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

from .peer import Message, Peer, Ref
from .streams import Keyboard, Screen
from .wire import MAX_MESSAGE_BYTES, WireError, to_json

_RAISE_VARARGS = opmap["RAISE_VARARGS"]
_HEARTBEAT_SECONDS = 0.1
_KEPT_FRAMES = 12


class Child(Peer):
    def __init__(self, reading: int, writing: int) -> None:
        super().__init__()
        self._reader = open(reading, "rb", closefd=False)
        self._writer = open(writing, "wb", closefd=False)
        self._writing, self._asking = _thread.allocate_lock(), _thread.RLock()
        self._codes: dict[str, CodeType] = {}
        self._folder = os.getcwd()
        self._modules: dict[str, ModuleType] = {}
        self._originals: dict[str, Any] = {}
        self._names: dict[int, str] = {}
        self._ran: set[int] = set()
        self._sent, self._uses_numpy_random = 0, False
        self._waiting, self._importing = True, False
        self._screen = Screen(lambda: self._send({"note": "output"}))
        self._keyboard = Keyboard(self._type_line)
        self._builtins = {"input": self._keyboard.input, "print": print, "open": open}
        vars(builtins).update(
            __ran__=self._ran.add, __halt__=self.halt, exit=sys.exit, quit=sys.exit, input=self._keyboard.input
        )
        sys.meta_path.insert(0, self)
        _thread.start_new_thread(self._watch, (_thread.get_ident(), _parent()))

    def serve(self) -> NoReturn:
        message = self._receive()
        while True:
            message = self.exchange(self.answer(message))

    # The channel

    def exchange(self, message: Message) -> Message:
        self._send(message)
        return self._receive()

    def request(self, op: str, *args: Any) -> Any:
        with self._asking:
            try:
                return super().request(op, *args)
            except WireError as error:
                self.halt("value", str(error))

    def _send(self, message: Message) -> None:
        with self._writing:
            if output := self._screen.take():
                message["output"] = output if not self._importing else [["ignored", sum(len(t) for _, t in output)]]
            if self._ran:
                message["ran"] = list(self._ran)
                self._ran.clear()
            data = to_json(message)
            if len(data) > MAX_MESSAGE_BYTES:
                data = json.dumps({"halt": "value", "detail": "is too large", "frames": []}).encode()
            self._writer.write(len(data).to_bytes(4, "big") + data)
            self._writer.flush()
            self._sent += "note" not in message

    def _receive(self) -> Message:
        self._waiting = True
        header = self._reader.read(4)
        if len(header) < 4:
            os._exit(0)
        message: Message = json.loads(self._reader.read(int.from_bytes(header, "big")))
        self._waiting = False
        return message

    def halt(self, why: str, detail: Any) -> NoReturn:
        """End the test in a way that no `except:` can catch."""
        self._send({"halt": why, "detail": detail, "frames": self._stack(sys._getframe())})
        os._exit(0)

    def _watch(self, main_thread: int, parent: int) -> None:
        """Say where long-running code is, so that a timeout can name its line; and never outlive the grader."""
        sleep, seen = time.sleep, -1
        while True:
            sleep(_HEARTBEAT_SECONDS)
            if _parent() != parent:
                os._exit(0)
            try:
                if not self._waiting and seen == self._sent:
                    self._send({"note": "at", "frames": self._stack(sys._current_frames()[main_thread])})
            except (MemoryError, RecursionError):
                continue
            seen = self._sent

    def _stack(self, frame: FrameType | None) -> list[Any]:
        frames = []
        while frame:
            frames.append((frame.f_code, frame.f_lineno))
            frame = frame.f_back
        return self._own(frames[::-1])

    def _own(self, frames: list[tuple[CodeType, int]]) -> list[Any]:
        files = {code.co_filename for code in self._codes.values()}
        own = [[code.co_filename, line or 0, code.co_name] for code, line in frames if code.co_filename in files]
        return own if len(own) <= 2 * _KEPT_FRAMES else own[:_KEPT_FRAMES] + own[-_KEPT_FRAMES:]

    def locate(self, error: BaseException) -> Any:
        if isinstance(error, WireError):
            self.halt("value", str(error))
        frames, thrown, entry = [], False, error.__traceback__
        while entry:
            code = entry.tb_frame.f_code
            frames.append((code, entry.tb_lineno))
            thrown = code.co_code[entry.tb_lasti] == _RAISE_VARARGS and not entry.tb_next
            entry = entry.tb_next
        if isinstance(error, MemoryError) and not thrown:
            own = self._own(frames)
            error.__traceback__ = None  # Lets go of what the frames hold, so that there is room to speak.
            self._send({"halt": "memory", "detail": "", "frames": own})
            os._exit(0)
        return {"frames": self._own(frames), "thrown": thrown and bool(self._own(frames[-1:]))}

    def _type_line(self, prompt: str, how: str) -> str:
        if self._importing:
            self.halt("input", "")
        return str(self.request("input", prompt, how, self._stack(sys._getframe())))

    # The submission's modules

    def answer(self, message: Message) -> Message:
        if "program" in message:
            program = {name: a2b_base64(code) for name, code in message["program"].items()}
            self._codes = {name: marshal.loads(code) for name, code in program.items()}
            self._uses_numpy_random = any(b"numpy" in code and b"random" in code for code in program.values())
        if "fresh" in message:
            self._start_afresh()
        self._returned: list[Any] = []
        return super().answer(message) | {"returned": self._returned}

    def _start_afresh(self) -> None:
        self.forget_objects()
        for name in self._codes:
            sys.modules.pop(name, None)
        self._modules, self._originals, self._names = {}, {}, {}
        sys.stdin, sys.stdout, sys.stderr = self._keyboard, self._screen.out, self._screen.err
        random.seed(0)
        if self._uses_numpy_random:
            with suppress(ImportError):
                __import__("numpy.random").random.seed(0)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._codes:
            return None
        spec = ModuleSpec(name, self, origin=f"{self._folder}{os.sep}{name}.py")  # type: ignore[arg-type]
        spec.has_location, spec.cached = True, ""
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        exec(self._codes[name], vars(module))
        if after := self._codes.get(f"{name}:after"):
            exec(after, vars(module))

    def _module(self, name: str) -> ModuleType:
        if name not in self._modules:
            self._importing = True
            try:
                if name not in sys.modules and (spec := self.find_spec(name)):  # What `import` would do, in less time.
                    sys.modules[name] = module_from_spec(spec)
                    self.exec_module(sys.modules[name])
                self._modules[name] = module = __import__(name)
            except BaseException:
                sys.modules.pop(name, None)
                raise
            finally:
                self._screen.take()
                self._importing = False
            for key, value in [("", module), *vars(module).items()]:
                if not key.startswith("__"):
                    self._originals[f"{name}:{key}"] = value
                    self._names.setdefault(id(value), f"{name}:{key}")
        return self._modules[name]

    def export(self, value: Any) -> Ref:
        return self._names.get(id(value)) or super().export(value)

    def resolve(self, ref: Any) -> Any:
        if not isinstance(ref, str):
            return super().resolve(ref)
        self._module(ref.partition(":")[0])
        return self._originals[ref]

    def class_ref(self, kind: type) -> Ref | None:
        return self.export(kind) if kind.__module__ in self._codes else None

    # What the judge can ask

    def do_names(self, module: str) -> tuple[list[str], dict[str, Any]]:
        """Every name that the module defines, and those of its functions and classes with their handles."""
        found = {name: value for name, value in vars(self._module(module)).items() if not name.startswith("__")}
        return list(found), {name: value for name, value in found.items() if isinstance(value, FunctionType | type)}

    def do_module(self, module: str) -> ModuleType:
        return self._module(module)

    def do_call(self, target: Any, args: tuple[Any, ...], kwargs: tuple[tuple[str, Any], ...]) -> Any:
        made = self.do_plain_call(target, args, kwargs)
        if isinstance(target, type) and target.__module__ in self._codes and not isinstance(made, tuple):
            super().export(made)  # A Stack(list) must keep its methods.
        return made

    def do_plain_call(self, target: Any, args: tuple[Any, ...], kwargs: tuple[tuple[str, Any], ...]) -> Any:
        entered: list[FrameType] = []

        def catch(frame: FrameType, *_: Any) -> None:  # The frame still knows its last line after it has returned.
            entered.append(frame)
            sys.setprofile(None)

        named = dict(kwargs)
        if type(target) is not FunctionType:
            return target(*args, **named)
        sys.setprofile(catch)
        try:
            result = target(*args, **named)
        finally:
            sys.setprofile(None)
        self._returned = self._own(
            [(frame.f_code, frame.f_lineno) for frame in entered if frame.f_code is target.__code__]
        )
        entered.clear()
        return result

    def do_plain(self, target: Any) -> Any:
        """A container of the student's own class, or a view of a dict, as its base type."""
        bases: tuple[Any, ...] = (list, dict, set, frozenset, tuple, str, int, float)
        for base in bases:
            if isinstance(target, base):
                return base(target)
        return set(target) if isinstance(target, type({}.keys()) | type({}.items())) else NotImplemented

    def do_signature(self, target: Any) -> list[Any]:
        if not callable(target):
            raise AttributeError("__signature__")
        return [
            (p.name, int(p.kind), {k: getattr(p, k) for k in ("default", "annotation") if getattr(p, k) is not p.empty})
            for p in __import__("inspect").signature(target).parameters.values()
        ]

    def do_refill(self, target: Any, name: str, value: Any) -> None:
        held = getattr(target, name)
        held.clear()
        (held.update if isinstance(held, dict | set) else held.extend)(value)

    def do_builtin(self, name: str, replacement: Any) -> None:
        setattr(builtins, name, self._builtins[name] if replacement is None else replacement)

    def do_spy(self, module: ModuleType, name: str, notify: Callable[[], None]) -> None:
        original = getattr(module, name)

        def counted(*args: Any, **kwargs: Any) -> Any:
            notify()
            return original(*args, **kwargs)

        setattr(module, name, counted)

    def do_run(self, module: str, args: list[str], files: dict[str, bytes]) -> tuple[Any, dict[str, bytes]]:
        """Run a module as a program. Gives its exit code, and the files that it wrote."""
        for name, content in files.items():
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            with open(name, "wb") as file:
                file.write(content)
        before, code = _read_folder(), None
        main = sys.modules["__main__"] = ModuleType("__main__")
        main.__file__ = os.path.abspath(f"{module}.py")
        sys.argv[:] = [f"{module}.py", *args]
        try:
            exec(self._codes[f"{module}:main"], vars(main))
        except SystemExit as stop:
            code = stop.code
        vars(main).clear()  # Closes the files that it left open, as the end of a process would.
        if code is not None and not isinstance(code, int):
            print(code, file=self._screen.err)
            code = 1
        return code or 0, {name: data for name, data in _read_folder().items() if before.get(name) != data}


def _parent() -> int:
    return 0 if sys.platform == "win32" else os.getppid()  # There, the job object ends this process.


def _read_folder() -> dict[str, bytes]:
    found = {}
    for folder, _, names in os.walk("."):
        for name in names:
            with open(path := os.path.join(folder, name), "rb") as file:
                found[os.path.relpath(path).replace(os.sep, "/")] = file.read()
    return found
