"""Tests roles, publishing and regrades: nobody reaches what isn't theirs, or isn't theirs yet."""

import html
import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta, timezone
from hashlib import sha256

import pytest
from desk_helpers import Client
from fault_helpers import wait_until
from helpers import RIGHT, WRONG, linux_only
from site_helpers import LAB, ONLY_PUBLIC, row_of

pytestmark = linux_only
slow = pytest.mark.slow
FOR_INSTRUCTORS = re.compile(
    r"grade$|/jobs/.*|export|roster|extend|excuse|undo-download|links|site"
)


def routes_of(school):
    """Yield (endpoint, method, path) for every route, with real values in its path."""
    from grader.desk.address import Address
    from grader.desk.app import make_app
    from grader.desk.state import Desk

    app = make_app(Desk(school.root, school.folder, Address("http://x", "http://x")))
    values = {"name": "lab", "who": school.server.handle("ada"), "number": "1", "action": "mark"}

    def value(found):
        choices = re.search(r"any\((\w+)", found[0])
        return choices[1] if choices else values.get(found[1], "x")

    for rule in app.url_map.iter_rules():
        for method in rule.methods & {"GET", "POST"}:
            yield rule.endpoint, method, re.sub(r"<(?:[^>]*:)?(\w+)>", value, rule.rule)


def test_every_route_names_a_role_and_refuses_the_others(school):
    from grader.desk.roles import ROLE_FOR_ROUTE

    ada = school.student("ada")
    ada.results(ada.hand_in(RIGHT))
    stranger = school.student("bo")
    stranger.headers = {}
    staff = {
        "ta": Client(school.ok("link", "Ben").strip()),
        "instructor": Client(school.server.link),
    }
    # A student's secret must not work as staff's cookie, nor the other way round.
    name, _, secret = ada.headers["Cookie"].partition("=")
    ada.headers |= {"Cookie": f"{name}={secret}; link={secret}", "X-Desk-Token": ada.token}
    for client in staff.values():
        client.headers["Cookie"] += f"; {name}={client.link.rpartition('/')[2]}"
    routes = list(routes_of(school))
    assert {endpoint for endpoint, _, _ in routes} == ROLE_FOR_ROUTE.keys()
    admitted = {"student": {"student"}, "ta": {"ta", "instructor"}, "instructor": {"instructor"}}
    for endpoint, method, path in routes:
        needed = ROLE_FOR_ROUTE[endpoint]
        if method == "POST" and FOR_INSTRUCTORS.search(path):
            assert needed == "instructor", path
        for role, client in {"stranger": stranger, "student": ada, **staff}.items():
            body = f"token={ada.token}" if method == "POST" else None
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            status = client.send(school.server.origin + path, body, **form).status
            assert status < 500 or endpoint == "site.kit", (role, path)
            if needed != "anyone":
                assert (status != 403) == (role in admitted[needed]), (role, method, path)
    staff["ta"].headers["Cookie"] = staff["ta"].headers["Cookie"].partition(";")[0]
    assert staff["ta"].crawl()  # No page offers a TA a link that is refused.


@slow
def test_a_link_from_before_roles_is_an_instructors(make_school):
    school = make_school()
    (school.root / ".grader").mkdir()
    with closing(sqlite3.connect(school.root / ".grader/desk.sqlite")) as db, db:
        db.execute("CREATE TABLE links (digest TEXT PRIMARY KEY, author TEXT NOT NULL)")
        db.execute("INSERT INTO links VALUES (?, 'Old')", (sha256(b"abc").hexdigest(),))
    home = school.start().server.home
    assert "Take in a download" in Client(f"{home}enter/abc").open(f"{home}labs/lab/grade")


@slow
def test_links_are_made_once_replaced_and_withdrawn(school):
    header, *first = [line.split(",") for line in school.ok("link", "--students").splitlines()]
    assert (header, [row[0] for row in first]) == (
        ["id", "name", "link"],
        ["ada", "bo", "cy", "dee"],
    )
    assert school.ok("link", "--students") == "id,name,link\n"
    client = school.student("cy")
    new = school.ok("link", "ada", "--students").split(",")[-1].strip()
    assert (client.send(first[0][2]).status, client.send(new).status) == (403, 302)
    (school.root / "roster.csv").write_text("id\nada\n")
    assert "roster" in client.hand_in(RIGHT)["error"]
    school.ok("link", "--students", "--withdraw")
    assert client.send(new).status == 403


@slow
def test_no_address_leads_to_anothers_work_or_an_unopened_lab(school):
    for name, opens in (("exam", ""), ("later", "opens: 2999-01-01")):
        school.add(name, LAB.replace("opens: 2020-01-01", opens).replace("Areas", "Secret"))
    school.ok("grade", "exam", school.inbox({"ada/lab.py": RIGHT}))
    assert "Nobody sees this yet" in school.ok("publish", "exam")
    ada, bo = school.student("ada"), school.student("bo")
    theirs = bo.hand_in(f"{RIGHT}# onlybos\n")
    tried = bo.post("/labs/lab/tries", {"lab.py": f"{WRONG}# onlybos\n"})["go"]
    bo.results(theirs)
    school.ok("publish", "lab")
    nowhere = ada.send("/labs/none/")
    paths = [tried, *(f"/labs/lab/attempts/{number}" for number in (*range(5), 10**30))]
    for lab in ("exam", "later", "..%2Freference%2Flab", "lab%2F..%2Fexam"):
        paths += [f"/labs/{lab}/{rest}" for rest in ("", "kit.zip", "feedback", "attempts/1")]
    for path in paths:
        reply = ada.send(path)
        assert (reply.status, reply.text) == (404, nowhere.text), path
    assert ada.get(theirs["progress"])["state"] == "not_asked"
    assert "error" in ada.post(theirs["go"])
    assert ada.hand_in(RIGHT, "exam") == ada.hand_in(RIGHT, "none")
    everything = "".join(ada.crawl().values())
    door = school.server.home.split("/")[-2]
    assert not [
        each for each in ("onlybos", "Bo Reed", "Secret", "exam", door) if each in everything
    ]


@slow
def test_before_publishing_no_page_depends_on_a_hidden_test(make_school):
    """Two students' code differs only in which of two attempts passes the hidden test."""
    due = datetime.now(timezone.utc) - timedelta(hours=2)
    config = "slip_days: 2\nlate: {percent_per_day: 10}\n"
    roster = "id,name\nada,Same\nbo,Same\n"
    school = make_school(f"attempt: best\ndue: {due:%Y-%m-%d %H:%M}\n", config, roster)
    on_time = {"ada": RIGHT, "bo": ONLY_PUBLIC}
    files = {f"Lab_{who}_attempt_2020-09-01-12-00-00_lab.py": on_time[who] for who in on_time}
    school.take(files)
    school.start()
    seen = {}
    for who, source in (("ada", f"{ONLY_PUBLIC}#"), ("bo", f"{RIGHT}#")):
        student = school.student(who)
        reply = student.hand_in(source, consent=student.hand_in(source)["consent"])
        parts = row_of(student.results(reply))["parts"]
        school.ok("comment", "lab", who, f"For {who}")
        assert school.graded(who)["score"] == 10
        pages = [student.text(path) for path in ("/", "/labs/lab/")]
        pages.append(student.text("/term").replace(who, ""))
        assert "counts</b>" not in student.page(reply["go"]) + student.page("/labs/lab/")
        assert student.send("/labs/lab/feedback").status == 302
        seen[who] = parts, [re.sub(r"\d\d:\d\d", "", page) for page in pages]
    assert seen["ada"] == seen["bo"]
    school.ok("publish", "lab")
    assert "2 slip days left" in school.student("ada").text("/")
    assert "1 slip day left" in school.student("bo").text("/")


@slow
def test_publishing_covers_only_what_was_handed_in_by_then(make_school):
    school = make_school("due: 2021-01-01\n").start()
    ada, bo = school.student("ada"), school.student("bo")
    ada.results(ada.hand_in(ONLY_PUBLIC))
    school.ok("extend", "lab", "bo", "--until", "2999-01-01")
    bo.hand_in(ONLY_PUBLIC)
    school.ok("mark", "lab", "ada", "shout", "3", "--reason", "staffreason")
    school.graded("ada")
    assert "bo, whose extended deadline" in school.ok("publish", "lab")
    feedback = ada.text("/labs/lab/feedback")
    assert "7 / 10" in feedback and "1 hidden test: failed" in feedback
    assert "70%" in ada.text("/term")
    assert not re.search(r"\b7919\b|staffreason|staffonly", "".join(ada.crawl().values()))
    assert "hidden test: failed" not in "".join(bo.crawl().values())

    school.edit(reference=ONLY_PUBLIC)  # Nothing is regraded now until staff say so.
    for _ in range(2):  # By the second time, the edited lab is ready.
        ada.results(ada.hand_in(ONLY_PUBLIC))
    school.student("cy").hand_in(WRONG)
    school.graded("cy")
    assert "7 / 10" in ada.text("/labs/lab/feedback")

    ada.results(ada.hand_in(WRONG, consent=ada.hand_in(WRONG)["consent"]))
    assert ada.send("/labs/lab/feedback").status == 302
    school.ok("publish", "lab")
    school.graded("ada")
    assert "5 / 10" in ada.text("/labs/lab/feedback")
    school.ok("publish", "lab", "--clear")
    assert "5 / 10" not in "".join(map(ada.text, ["/", "/term", "/labs/lab/"]))


@slow
def test_a_regrade_is_asked_for_in_time_and_answered_once(school):
    ada = school.student("ada")
    ada.results(ada.hand_in(WRONG))

    def ask(part="area", text="<b>Line 2</b> is right."):
        return ada.post("/labs/lab/regrades", part=part, text=text)

    assert "no regrade requests now" in ask()["error"]
    school.ok("publish", "lab")
    assert ask() == ask() == {"go": "/labs/lab/feedback#regrades"}
    assert "Wait for the answer" in ask(text="Again")["error"]
    assert (
        "error" in ask("none")
        and "error" in ask("shout", " ")
        and "error" in ask("shout", "x" * 5000)
    )
    ben, lab = Client(school.ok("link", "Ben").strip()), f"{school.server.home}labs/lab/"
    assert "1 regrade request to answer" in ben.send(f"{lab}status").text
    listing = ben.open(f"{lab}regrades")
    assert listing.count("&lt;b&gt;Line 2") == 1
    request = re.search(r'name="request" value="(\w+)"', listing)[1]
    ben.decide(f"{lab}regrades/{school.server.handle('ada')}", request=request, text="It adds.")
    assert "It adds." in ada.text("/labs/lab/feedback")
    history = " ".join(school.ok("history", "lab", "ada").split())
    assert "Asked for a regrade of 'area'" in history and '"It adds.", by Ben' in history
    school.edit(LAB + "regrade_days: 0\n")
    assert "no regrade requests now" in ask("shout")["error"]


def test_the_time_to_ask_runs_from_the_first_publication(make_school, monkeypatch):
    from grader import load_course
    from grader.gradebook import decisions, publishing, regrades
    from grader.workflows.stored import open_grades

    school = make_school()
    lab = load_course(school.root).lab("lab")
    for who, days in (("ada", 8), ("bo", 6)):
        school.grade({who: RIGHT})
        then = datetime.now(timezone.utc) - timedelta(days=days)
        monkeypatch.setattr(decisions, "now", lambda then=then: then)
        with open_grades(lab, writing=True) as grades:
            publishing.publish(decisions.DecisionRecorder(grades, "Ana"))
    with open_grades(lab) as grades:
        assert [bool(regrades.last_moment_to_ask(grades, who)) for who in ("ada", "bo")] == [
            False,
            True,
        ]


@slow
def test_the_site_refuses_to_start_where_it_would_be_unsafe(make_school):
    school = make_school(config="unconfined: true\n")
    assert "must start with https" in school.refuses("serve", "--url", "http://cs170.example.edu")
    assert "can't have a path" in school.refuses("serve", "--url", "https://example.edu/cs170")
    assert "without HTTPS" in school.refuses("serve", "--host", "0.0.0.0", "--port", "0")
    school.env = {"GRADER_SANDBOX_WITHOUT": "landlock,seccomp", "GRADER_UNCONFINED": "1"}
    assert "can't be confined" in school.refuses("serve", "--port", "0")


@slow
def test_a_lab_that_opens_later_on_an_unsafe_desk_stays_shut(make_school, monkeypatch):
    school = make_school()
    school.edit(LAB.replace("opens: 2020-01-01", ""))
    monkeypatch.setenv("GRADER_SANDBOX_WITHOUT", "landlock,seccomp")
    desk = Client(school.start().server.link)
    school.edit(LAB)
    assert desk.send(school.link("ada")).status == 503


@slow
def test_work_within_an_extension_is_published_when_that_ends(make_school):
    school = make_school("due: 2021-01-01\n")
    school.grade({"ada": WRONG})
    school.ok("publish", "lab")
    school.ok("extend", "lab", "bo", "--until", "2021-02-01")
    school.take({f"Lab_{who}_attempt_2021-01-20-12-00-00_lab.py": RIGHT for who in ("ada", "bo")})
    school.start()
    statuses = [school.student(who).send("/labs/lab/feedback").status for who in ("ada", "bo")]
    assert statuses == [302, 200]


@slow
def test_a_group_sees_nothing_while_a_member_may_still_hand_in(make_school):
    from grader import load_course
    from grader.gradebook.regrades import last_moment_to_ask
    from grader.workflows.stored import open_grades

    school = make_school("due: 2021-01-01\n").start()
    ada, dee = school.student("ada"), school.student("dee")
    for student in (ada, dee):
        student.results(student.hand_in(ONLY_PUBLIC))
    school.graded("dee")

    def who_sees():
        return [each.send("/labs/lab/feedback").status == 200 for each in (ada, dee)]

    school.ok("extend", "lab", "cy", "--until", "2999-01-01")
    assert "dee, until the extended deadline" in " ".join(school.ok("publish", "lab").split())
    assert who_sees() == [True, False]
    assert "the last deadline in your group" in dee.text("/labs/lab/")
    assert "hidden test: failed" not in "".join(dee.crawl().values())
    with open_grades(load_course(school.root).lab("lab")) as grades:
        assert last_moment_to_ask(grades, "dee") is None

    school.ok("extend", "lab", "cy", "--until", "2021-02-01")
    assert who_sees() == [True, True]
    school.ok("accommodate", "cy", "--days", "300")
    school.edit(f"{LAB}due: {datetime.now() - timedelta(days=9):%Y-%m-%d}\n")
    assert who_sees() == [True, False]
    school.edit(f"{LAB}due: {datetime.now() - timedelta(days=9):%Y-%m-%d}\ngroups: false\n")
    assert who_sees() == [True, True]


@slow
def test_a_starter_that_is_the_solution_is_not_shown(school):
    ada = school.student("ada")
    school.edit(files={"starter/lab.py": f"{RIGHT}# staffonly\n"})
    wait_until(lambda: "can't be built" in html.unescape(ada.send("/labs/lab/kit.zip").text))
    assert "staffonly" not in ada.page("/labs/lab/")
    school.edit(files={"starter/lab.py": "def area(w, h):\n    pass  # yours\n"})
    wait_until(lambda: "# yours" in ada.page("/labs/lab/"))
