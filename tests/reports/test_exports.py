"""Grades handed back to platforms, and feedback handed back to students."""

import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import pytest
from helpers import PAIR, RIGHT, SHOUT, WRONG, Course, write

LAB = PAIR + "  - {name: secret, points: 0, hidden: {calls: 'area(918273, 2)'}, hint: Think big.}\n"
NOSY = (
    "def area(w, h):\n    print(w)\n    raise ValueError(f'{w} <script>x</script> \\0\\x1b')\n"
    + SHOUT
)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(
        tmp_path_factory.mktemp("exports"),
        LAB.replace("area(2, 2)", "area(2, 2)\n      area(1, 1)\n      area(3, 3)"),
    )
    roster = write(
        course.folder,
        {"r.csv": "id,name,username\n1,Ada Q,aq\n2,Bo R,br\n3,=Cy M,cm\n4,Di O,do\n5,Ed N,en\n"},
    )
    people = {"Ada Q_1": RIGHT, "Bo R_2": WRONG, "=Cy M_3": NOSY}
    course.take(
        {f"{who}_assignsubmission_file/lab.py": code for who, code in people.items()},
        "--roster",
        roster / "r.csv",
    )
    course.ok("excuse", "lab", "5")
    course.ok("comment", "lab", "2", "Multiply <b>.")
    course.ok("mark", "lab", "1", "shout", "4", "--reason", "passes 918273")
    return course


def fill(course, platform, template, *options):
    write(course.folder, {"template": template})
    course.ok(
        "report",
        "lab",
        "--format",
        platform,
        "--template",
        course.folder / "template",
        "--out",
        course.folder / "out.csv",
        *options,
    )
    return (course.folder / "out.csv").read_bytes()


def test_canvas(graded):
    head = "\ufeffStudent;ID;Section;Old (1);Pair (2);Final Score\r\n    Points Possible;;;5,00;10,00;(read only)\r\n"
    template = (
        head
        + "Q, Ada;1;A;3,00;;\r\nR, Bo;2;A;;1,00;\r\nO, Di;4;A;;9,00;\r\nN, Ed;5;A;;;\r\nStudent, Test;9;A;;;\r\n"
    )
    filled = head + "Q, Ada;1;A;3,00;10;\r\nR, Bo;2;A;;5,5;\r\nN, Ed;5;A;;EX;\r\n"
    assert fill(graded, "canvas", template.encode()) == filled.encode()
    assert b"Di;4;A;;0;" in fill(graded, "canvas", template.encode(), "--missing-as-zero")


def test_moodle_keeps_comments_and_minds_its_maximum(graded):
    head = "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments\n"
    template = (
        head + "Participant 1,Ada Q,,100.00,-,Well done\nParticipant 2,Bo R,,100.00,-,Hm\n"
    ).encode()
    write(graded.folder, {"template": template})
    assert "out of 100" in graded.refuses(
        "report", "lab", "--format", "moodle", "--template", graded.folder / "template"
    )
    filled = (
        head
        + 'Participant 1,Ada Q,100,100.00,-,Well done\nParticipant 2,Bo R,55,100.00,-,"Hm\nMultiply &lt;b&gt;."\n'
    )
    assert fill(graded, "moodle", template, "--points", "scaled") == filled.encode()


def test_blackboard_and_brightspace(graded):
    template = '"Last Name"\t"Username"\t"Week 3 [Total Pts: 10 Score] |66"\r\n"R"\t"br"\t"{}"\r\n'
    assert fill(
        graded, "blackboard", template.format("Needs Grading").encode("utf-16")
    ) == template.format(5.5).encode("utf-16")
    template = "OrgDefinedId,Username,Pair Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n#0042,#aq,{},#\n"
    assert fill(graded, "brightspace", template.format("").encode()) == template.format(10).encode()


def test_csv_for_a_lab_and_for_the_course(graded):
    table = list(csv.DictReader(io.StringIO(graded.ok("report", "lab", "--format", "csv"))))
    assert [(row["area"], row["score"]) for row in table] == [
        ("6", "10"),
        ("1.5", "5.5"),
        ("0", "4"),
        ("", ""),
        ("", ""),
    ]
    assert table[2]["name"] == "'=Cy M"
    assert graded.ok("report").split("\n")[3:6] == [
        "3,'=Cy M,4,4,10",
        "4,Di O,missing,,",
        "5,Ed N,excused,,",
    ]


def test_gradescope_and_junit(graded):
    results = json.loads(graded.ok("report", "lab", "2", "--format", "gradescope"))
    assert results["score"] == sum(test["score"] for test in results["tests"]) == 5.5
    assert (results["output_format"], results["tests"][-1]["visibility"]) == (
        "text",
        "after_published",
    )
    assert "no score" in graded.refuses("report", "lab", "4", "--format", "gradescope")
    suites = ElementTree.fromstring(graded.ok("report", "lab", "--format", "junit").encode())
    assert [(suite.get("failures"), suite.get("skipped")) for suite in suites][1:4] == [
        ("4", "0"),
        ("5", "0"),
        ("0", "1"),
    ]


@pytest.mark.parametrize("form", ["html", "text", "json", "junit", "gradescope", "moodle"])
def test_nothing_for_students_holds_a_hidden_run(graded, tmp_path, form):
    graded.ok("report", "lab", "--for-students", "--format", form, "--out", tmp_path)
    if form == "moodle":
        with zipfile.ZipFile(tmp_path / "lab.zip") as archive:
            assert "Bo R_2_assignsubmission_file/feedback.html" in archive.namelist()
            text = b"".join(map(archive.read, archive.namelist())).decode()
    else:
        text = "".join(path.read_text("utf-8") for path in tmp_path.rglob("*") if path.is_file())
    assert "Think big." in text
    assert not [secret for secret in ("918273", "1836546", "918275", "\x1b") if secret in text]
    assert form not in ("html", "moodle") or "<script" not in text
