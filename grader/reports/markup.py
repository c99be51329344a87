"""Renders the templates in html/, and highlights code for them.

Jinja escapes every value, and `inert` spells out what is invisible.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path

import jinja2
from markupsafe import Markup

from grader.formats.text import decode_text, inert, plural, points, signed
from grader.model import Image

from . import feedback, pointers, traces
from .stamps import Stamp

TEMPLATES = Path(__file__).parent / "html"

_MOST_LINES = 3000
_MOST_COLUMNS = 400
_MOST_HIGHLIGHTED = 200_000

# A failure's picture has the cells to blame in brackets, and the one in focus in parentheses.
_BLAMED_CELL = r"\[[^\[\],\n]{1,8}\]"
_FOCUSED_CELL = r"\([^(),<\n]{1,8}\)"


def render(template: str, stamp: Stamp, **values: object) -> bytes:
    return _environment().get_template(template).render(values, stamp=stamp).encode()


@cache
def inline_script(name: str) -> dict[str, object]:
    """A page's one script, and the digest by which its security policy lets only that run."""
    script = (TEMPLATES / name).read_text("utf-8")
    digest = base64.b64encode(sha256(script.encode()).digest()).decode()
    return {"script": Markup(script), "script_hash": digest}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=_inert_if_text,
    )
    environment.filters.update(
        points=points, signed=signed, plural=plural, picture=_picture, percent=_percent
    )
    environment.filters.update(data_address=_data_address, with_code=_with_code)
    environment.globals.update(feedback=feedback, pointers=pointers, traces=traces)
    return environment


def _inert_if_text(value: object) -> object:
    # Not isinstance: Markup is a str too, and would be escaped again if it became a plain one.
    return inert(value) if type(value) is str else value


def _percent(share: float) -> str:
    return f"{float(share):.0%}"


def _data_address(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"


def _with_code(text: str) -> Markup:
    """Code is between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(Markup.escape(inert(text)))))


def _picture(text: str) -> Markup:
    html = str(Markup.escape(inert(text)))
    html = re.sub(_BLAMED_CELL, r'<b class="blame">\g<0></b>', html)
    html = re.sub(_FOCUSED_CELL, r'<b class="focus">\g<0></b>', html)
    return Markup(html)


def listings(files: Mapping[str, bytes]) -> dict[str, list[Markup]]:
    """For each Python file, a line of markup for each of its lines."""
    return {
        name: _highlighted(decode_text(content))
        for name, content in files.items()
        if name.endswith(".py")
    }


def _highlighted(code: str) -> list[Markup]:
    # Pygments is slow to import, and a page may show no code.
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    shown = code.rstrip("\n").split("\n")[:_MOST_LINES]
    lines = [inert(line[:_MOST_COLUMNS].expandtabs(4)) for line in shown]
    if len(code) > _MOST_HIGHLIGHTED:
        return [Markup.escape(line) for line in lines]
    html = highlight("\n".join(lines), PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.split("\n")[: len(lines)]]
