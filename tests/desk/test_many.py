"""Tests the desk's class-wide actions in a browser: failure groups, review, grading, exports."""

import zipfile

import pytest
from helpers import RIGHT, WRONG, zipped

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_a_group_is_answered_next_to_its_code_and_undone_as_one(ana, desk, course):
    ana.goto(f"{desk.home}labs/lab/")
    ana.get_by_role("link", name="Read and answer them all").click()
    expect(ana.locator(".line.at")).to_have_count(2)
    ana.get_by_label("Comment to them all").fill("Multiply.")
    ana.get_by_role("button", name="Save comment").click()
    expect(ana.locator(".comment")).to_contain_text("Already said to 2")
    ana.get_by_label("Override").fill("5")
    ana.get_by_role("button", name="Mark them all").click()
    expect(ana.get_by_role("alert")).to_contain_text("Say why")
    ana.get_by_label("Reason").fill("One slip")
    ana.get_by_role("button", name="Mark them all").dblclick(delay=60)
    expect(ana.locator("#question li")).to_have_text(["Bo Reed: 7 → 9", "Cy Marsh: 7 → 9"])
    assert course.report()["cy"]["score"] == 7
    ana.get_by_role("button", name="Change it for 2 students").dblclick()
    expect(ana.locator(".member")).to_contain_text(["5 / 6", "5 / 6"])
    assert course.report()["cy"]["comments"] == ["Multiply."]
    ana.get_by_role("button", name="Undo").evaluate("undo => { undo.click(); undo.click(); }")
    expect(ana.locator("#question li")).to_contain_text(["Bo Reed: 9 → 7", "Cy Marsh: 9 → 7"])
    ana.get_by_role("button", name="Undo it").click()
    expect(ana.locator(".member")).to_contain_text(["3 / 6", "3 / 6"])
    assert course.report()["cy"]["comments"] == ["Multiply."]


def test_those_who_need_a_person_are_settled_and_graded(ana, desk, course):
    course.take({"cy/one.py": RIGHT, "cy/two.py": WRONG, "stranger/lab.py": RIGHT})
    ana.goto(desk.student("cy"))
    ana.get_by_label("The file to grade").select_option(label="one.py")
    ana.get_by_role("button", name="Grade this file").click()
    expect(ana.locator(".score")).to_contain_text("10 / 15")

    ana.goto(f"{desk.home}labs/lab/")
    ana.locator(".note").get_by_role("link", name="stranger").click()
    ana.locator("#comment textarea").fill("Put your name on it.")
    ana.get_by_label("Whose work is this?").select_option(label="Dee Stone · dee")
    ana.get_by_role("button", name="Give it to them").click()
    expect(ana.get_by_role("heading", level=1)).to_have_text("Dee Stone")
    expect(ana.locator(".score")).to_contain_text("10 / 15")
    expect(ana.locator("#comment textarea")).to_have_value("Put your name on it.")
    ana.get_by_role("button", name="Undo").click()
    ana.get_by_role("button", name="Undo it").click()
    expect(ana.locator(".score")).to_contain_text("No score")


def test_a_download_is_previewed_before_it_is_stored(ana, desk, course):
    ana.goto(f"{desk.home}labs/lab/grade")
    ana.get_by_label("The download").set_input_files(upload("bad.zip", b"PK\x03\x04 cut"))
    ana.get_by_role("button", name="Preview").click()
    expect(ana.locator("main .note")).to_contain_text("bad.zip")
    ana.get_by_role("link", name="Try again").click()

    download = zipped({"bo/lab.py": RIGHT, "dee/lab.py": WRONG})
    ana.get_by_label("The download").set_input_files(upload("new.zip", download))
    ana.get_by_role("button", name="Preview").click()
    expect(ana.get_by_role("progressbar")).to_be_visible()
    expect(ana.get_by_role("row", name="Bo Reed")).to_contain_text("a new submission")
    assert course.report()["bo"]["score"] == 7
    ana.get_by_role("button", name="Store these grades").dblclick(delay=60)
    expect(ana.locator("main")).to_contain_text("This is stored.")
    ana.go_back()
    expect(ana.locator("main")).to_contain_text("Ana went ahead with this preview")
    assert [course.report()[who]["score"] for who in ("bo", "dee")] == [10, 7]


def test_looking_for_fixes_marks_the_suspect_line(ana, desk):
    ana.goto(f"{desk.home}labs/lab/grade")
    ana.get_by_role("button", name="Look for fixes").click()
    expect(ana.locator("main")).to_contain_text("A fix is known for 2 students")
    ana.goto(desk.student("bo"))
    expect(ana.locator(".line.suspect")).to_contain_text("return w + h")


def fetched(page, form, button):
    page.locator(form).get_by_role("button", name=button, exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Fetch").click()
    return download.value.path()


def test_exports_are_those_of_the_command(ana, desk, course):
    address = f"{desk.home}labs/lab/export"
    for button, form in {"CSV": "csv", "JSON": "json", "JUnit": "junit"}.items():
        ana.goto(address)
        path = fetched(ana, "#for-staff", button)
        assert path.read_text("utf-8") == course.ok("report", "lab", "--format", form)
    ana.goto(address)
    with zipfile.ZipFile(fetched(ana, "#for-students", "Pages")) as archive:
        assert b"Staff copy" not in archive.read("bo.html")

    template = b"Student,ID,SIS User ID,Pair (7)\nPoints Possible,,,15\nBo Reed,2,bo,\n"
    ana.goto(address)
    ana.get_by_label("The gradebook").set_input_files(upload("canvas.csv", template))
    ana.get_by_text("Options").click()
    ana.get_by_label("Also give scores whose grading").check()
    assert b"Bo Reed,2,bo,7" in fetched(ana, "#for-platform", "Canvas").read_bytes()
    expect(ana.get_by_role("heading", level=1)).to_have_text("Read this first")
    ana.goto(f"{desk.home}export")
    assert b"Ada Quill" in fetched(ana, "#for-staff", "CSV").read_bytes()


def test_an_exports_options_outlast_a_refusal(ana, desk):
    template = b"Student,ID,SIS User ID,Pair (7)\nPoints Possible,,,15\nBo Reed,2,bo,14\n"
    ana.goto(f"{desk.home}labs/lab/export")
    ana.get_by_label("The gradebook").set_input_files(upload("canvas.csv", template))
    ana.get_by_text("Options").click()
    ana.get_by_label("Also give scores whose grading").check()
    ana.get_by_label("Replace grades that others").check()
    ana.get_by_label("The column, if").fill("Mistyped")
    with ana.expect_response(lambda response: response.request.method == "GET"):
        ana.get_by_role("button", name="Canvas").click()
    expect(ana.get_by_role("alert")).to_contain_text("which column")
    ana.get_by_label("The column, if").fill("")
    assert b"bo,7" in fetched(ana, "#for-platform", "Canvas").read_bytes()


def test_a_preview_that_is_out_of_date_stores_nothing(ana, desk, course):
    ana.goto(f"{desk.home}labs/lab/grade")
    download = zipped({"bo/lab.py": f"{WRONG}# old\n", "dee/lab.py": WRONG})
    ana.get_by_label("The download").set_input_files(upload("old.zip", download))
    ana.get_by_role("button", name="Preview").click()
    expect(ana.locator("main")).to_contain_text("Nothing is stored yet")
    course.take({"bo/lab.py": RIGHT})
    ana.get_by_role("button", name="Store these grades").click()
    ana.get_by_role("button", name="Preview it again").click()
    expect(ana.get_by_role("row", name="Bo Reed")).to_be_visible()
    assert course.report()["bo"]["score"] == 10


def test_every_clash_in_a_group_is_shown(ana, desk, course):
    course.ok("item", "lab", "area", "right idea", "+2")
    ana.goto(f"{desk.home}labs/lab/groups")
    ana.locator("tbody a").click()
    expect(ana.locator(".member")).to_have_count(2)
    for who in ("bo", "cy"):
        course.ok("mark", "lab", who, "area", "4", "--author", "Ben", "--reason", "One slip")
    ana.get_by_label("right idea").click()
    expect(ana.locator("#question li")).to_contain_text(["Bo Reed, by Ben", "Cy Marsh, by Ben"])
