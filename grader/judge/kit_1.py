"""Kits of format 1, whose recordings know fewer types than now cross.

Their answers are rewritten as they are loaded. Their questions are known only by their digests, so
each new question is put back in the old form before it is looked up.
"""

from __future__ import annotations

from json import dumps, loads
from typing import Any

from msgspec.structs import replace

from grader.sandbox.protocol.messages import Message

from .answer_key import AnswerKey


def upgraded(key: AnswerKey) -> AnswerKey:
    for entry in key.entries:
        entry.answers = [
            replace(answer, result=_text(answer.result), arguments=_text(answer.arguments))
            for answer in entry.answers
        ]
    tape = {}
    for digest, text in key.tape.items():
        reply = loads(text)
        for name in reply.keys() & {"value", "changed", "args"}:
            reply[name] = _as_now(reply[name], is_value=name != "changed")
        tape[digest] = dumps(reply)
    return replace(key, tape=tape, is_of_kit_1=True)


def as_it_was_asked(message: Message) -> Message:
    return message | {"args": _as_then(message["args"])} if "args" in message else message


def _text(frozen: str) -> str:
    return frozen and dumps(_as_now(loads(frozen)))


def _as_now(data: Any, *, is_value: bool = True) -> Any:
    if not is_value:  # A list of changes.
        return [[number, list(map(_as_now, items))] for number, items in data]
    match data:
        case ["deque", *items]:
            return ["queue", None, *map(_as_now, items)]
        case ["array", dtype, shape, *items]:
            return ["ndarray", dtype, ["tuple", *shape], *items]
        case ["record", fields, ["tuple", *items]]:
            description = ["tuple", "", "tuple", ["tuple", *fields]]
            return ["named tuple", description, *map(_as_now, items)]
        case list():
            return list(map(_as_now, data))
    return data


def _as_then(data: Any) -> Any:
    match data:
        case ["Counter" | "OrderedDict", *items] | ["defaultdict", _, *items]:
            return ["dict", *map(_as_then, items)]
        case ["queue", _, *items]:
            return ["deque", *map(_as_then, items)]
        case ["ndarray", dtype, ["tuple", *shape], *items]:
            return ["array", dtype, shape, *items]
        case ["named tuple", [*_, ["tuple", *fields]], *items]:
            return ["record", fields, ["tuple", *map(_as_then, items)]]
        case ["numpy" | "enum", _, item]:
            return item
        case list():
            return list(map(_as_then, data))
    return data
