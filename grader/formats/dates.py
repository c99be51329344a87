"""Dates and times as people and platforms write them. An ambiguous one is refused, never guessed."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone, tzinfo

_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
           "november", "december"]  # fmt: skip
_WEEKDAY = r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b\.?"
_TIME = re.compile(
    r"(?:(?<=\d)t|(?<![\d:./+-]))(?P<hour>\d{1,2})"
    r"(?:(?:[:h]|\.(?=\d\d(?![\d.])))(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?=\s*[ap]\.?m))"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<zone>(?:utc|gmt)?\s*[+-]\d\d?(?::?\d\d)?$|z$|utc$|gmt$)?"
)
_HOW = "Write it like 2027-03-19 23:59"


def parse_when(text: str, zone: tzinfo | None) -> datetime:
    """The moment on the wall clock of `zone`. A bare date means the end of that day. Raises ValueError."""
    return on_wall_clock(parse_moment(text), zone)


def on_wall_clock(moment: datetime, zone: tzinfo | None) -> datetime:
    """A moment with no zone is on that clock already. No `zone` means this machine's."""
    return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment


def parse_moment(text: str) -> datetime:
    rest = re.sub(_WEEKDAY, " ", " ".join(text.lower().split())).replace("noon", "12:00").strip()
    hour, minute, second, zone = 23, 59, 59, None
    if time := _TIME.search(rest):
        hour, minute, second = (int(time[part] or 0) for part in ("hour", "minute", "second"))
        if time["half"]:
            if not 1 <= hour <= 12:
                raise ValueError(f"'{text}' has both a 24-hour time and am or pm. {_HOW}")
            hour = hour % 12 + (12 if time["half"] == "p" else 0)
        if (hour, minute, second) == (24, 0, 0):
            hour, minute, second = 23, 59, 59
        zone = _offset(time["zone"]) if time["zone"] else None
        rest = f"{rest[: time.start()]} {rest[time.end() :]}"
    year, month, day = _date(rest, text)
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=zone)
    except ValueError as error:
        raise ValueError(f"'{text}' is no real moment: {error}. {_HOW}") from None


def _offset(text: str) -> tzinfo:
    found = re.search(r"([+-])(\d\d?):?(\d\d)?$", text)
    if not found:
        return timezone.utc
    return timezone(
        int(found[1] + "1") * timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    )


def _date(rest: str, text: str) -> tuple[int, int, int]:
    if compact := re.fullmatch(r"\s*(\d{4})(\d\d)(\d\d)\s*", rest):
        return int(compact[1]), int(compact[2]), int(compact[3])
    words = [
        word
        for word in re.findall(r"[^\W\d]+", rest)
        if word not in ("at", "of", "st", "nd", "rd", "th")
    ]
    numbers = re.findall(r"\d{1,9}", rest)
    months = [
        n
        for word in words
        for n, name in enumerate(_MONTHS, 1)
        if len(word) > 2 and name.startswith(word)
    ]
    if len(months) < len(words):
        unknown = next(
            word
            for word in words
            if not any(name.startswith(word) for name in _MONTHS) or len(word) < 3
        )
        advice = (
            "Times are on the course's clock, so leave out the name of a zone. "
            if months or numbers[2:]
            else ""
        )
        advice = "It could mean either end of the day. " if unknown == "midnight" else advice
        raise ValueError(f"'{unknown}' in '{text}' is not understood. {advice}{_HOW}")
    years = [number for number in numbers if len(number) == 4]
    if len(years) != 1 or len(months) > 1 or len(months) + len(numbers) != 3:
        raise ValueError(f"'{text}' needs a day, a month and a four-digit year. {_HOW}")
    others = [int(number) for number in numbers if len(number) != 4]
    if months:
        return int(years[0]), months[0], others[0]
    first, second = others
    if numbers[0] == years[0] or second > 12 or first == second:
        return int(years[0]), first, second
    if first > 12:
        return int(years[0]), second, first
    raise ValueError(f"'{text}' could be day first or month first. {_HOW}")
