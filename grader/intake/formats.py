"""What a file that should be Python really is."""

from __future__ import annotations

import json
import re

from grader.text import decode, encoding_of

_DISGUISES = (
    (rb"\s*\{\\rtf", "rich text (RTF)"),
    (rb"PK\x03\x04.*word/", "a Word document"),
    (rb"\xd0\xcf\x11\xe0", "a Word document"),
    (rb"%PDF", "a PDF"),
    (rb"PK\x03\x04", "a zip archive"),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)", "a web page"),
    (rb"\x89PNG|\xff\xd8\xff", "a picture"),
)
_KEEPS_ITS_CODE = ("%%time", "%%writefile", "%%capture", "%%file")


class NotPython(Exception):
    """Completes "FILE is ..."."""


def python_text(name: str, content: bytes) -> str:
    for pattern, kind in _DISGUISES:
        if re.match(pattern, content, re.S):
            raise NotPython(f"{kind}, not plain text. Save it from a code editor, as a plain .py file.")
    if b"\0" in content[:4096].rstrip(b"\0") and not encoding_of(content).startswith(("utf-16", "utf-32")):
        raise NotPython("not a text file. Hand in the .py file that your editor saves.")
    text = decode(content).rstrip("\0")
    if is_notebook(name, text):
        return _code_cells(text)
    return text


def is_notebook(name: str, text: str) -> bool:
    return name.lower().endswith(".ipynb") or bool(re.match(r'\s*\{\s*"(cells|nbformat|metadata)"', text))


def _code_cells(text: str) -> str:
    try:
        cells = ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise NotPython("a notebook that is damaged or cut off. Save it again.") from None
    kept = [cell for cell in cells if not cell.lstrip().startswith("%%") or cell.lstrip().startswith(_KEEPS_ITS_CODE)]
    code = "\n\n".join(cell.rstrip() for cell in kept).encode(errors="replace").decode() + "\n"
    return re.sub(r"(?m)^([ \t]*)(%%?[a-z]+\b.*|![a-z.].*)$", r"\1pass  # \2", code)
