"""What a submission's statements look like, in any language."""

from __future__ import annotations

from collections.abc import Mapping

from grader.analysis.shapes import Shapes, shapes_of, shapes_of_statements
from grader.analysis.source import SourceFile
from grader.languages import language_of
from grader.model import LabBundle


def shapes_in(files: Mapping[str, bytes], bundle: LabBundle) -> Shapes:
    texts = {name: files.get(name, b"") for name in bundle.code_files}
    if language_of(bundle.files).is_compiled:
        from grader.languages.braces.statements import shapes_with_parameters

        code = b"\n".join(texts.values()).decode(errors="replace")
        return shapes_of_statements(shapes_with_parameters(code))
    return shapes_of(SourceFile(name, text).tree for name, text in texts.items())
