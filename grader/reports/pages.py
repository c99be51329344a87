"""HTML pages that need no server and no network. Jinja escapes every value, and `inert` spells out what is invisible."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from grader.formats.text import decode_text, inert, plural, points
from grader.model import Report, Scorecard
from grader.reports import feedback

_MOST_LINES, _MOST_COLUMNS = 3000, 400
_MOST_HIGHLIGHTED = 200_000


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "html"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    environment.filters.update(
        points=points, plural=plural, picture=_picture, percent=lambda share: f"{float(share):.0%}"
    )
    environment.globals.update(feedback=feedback)
    return environment


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode()


def _picture(text: str) -> Markup:
    marked = re.sub(
        r"\[[^\[\],\n]{1,8}\]", r'<b class="blame">\g<0></b>', str(Markup.escape(inert(text)))
    )
    return Markup(re.sub(r"\([^(),<\n]{1,8}\)", r'<b class="focus">\g<0></b>', marked))


def highlighted(code: str) -> list[Markup]:
    """A line of markup for each line of the code."""
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    lines = [
        inert(line[:_MOST_COLUMNS].expandtabs(4))
        for line in code.rstrip("\n").split("\n")[:_MOST_LINES]
    ]
    if len(code) > _MOST_HIGHLIGHTED:
        return [Markup.escape(line) for line in lines]
    html = highlight("\n".join(lines), PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.split("\n")[: len(lines)]]


def student_page(
    report: Report, card: Scorecard, files: Mapping[str, bytes], *, index: str = ""
) -> bytes:
    """`index` is the way back to the class page, if there is one."""
    remarks: dict[tuple[str, int], dict[str, str]] = {}
    for part in card.parts:
        for fold in feedback.folds(part):
            if (failure := fold.first.outcome.failure) and failure.line:
                remarks.setdefault((failure.file, failure.line), {}).setdefault(
                    failure.cause, fold.first.test.name
                )
    code = {
        name: highlighted(decode_text(content))
        for name, content in files.items()
        if name.endswith(".py")
    }
    return render("student.html", report=report, card=card, code=code, remarks=remarks, index=index)


def file_names(ids: Iterable[str]) -> dict[str, str]:
    """A name for each student's file that is safe, and differs from the others, on any file system."""
    names, taken = {}, {"index"}
    for who in ids:
        name = re.sub(r"[^A-Za-z0-9_@.-]", "_", who)[:60].strip(".-")
        if (
            name != who
            or name.lower() in taken
            or re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name)
        ):
            name = f"{name.replace('.', '_')}_{sha256(who.encode()).hexdigest()[:8]}"
        names[who] = name
        taken.add(name.lower())
    return names
