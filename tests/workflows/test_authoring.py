"""Generated inputs, stand-ins, known mistakes, whole programs, `new` and `verify`."""

import json
import re

import pytest
from helpers import (
    PAIR,
    RIGHT,
    ROOT,
    SHOUT,
    WRONG,
    Course,
    failing,
    one_part,
    rows,
    run,
    said,
    scores,
    write,
)


def test_the_guides_examples_verify_and_release(tmp_path):
    files = dict(
        re.findall(
            r"(?ms)^`(\S+/\S+)`:\n\n```\w+\n(.*?)^```", (ROOT / "docs/author.md").read_text("utf-8")
        )
    )
    course = write(tmp_path / "course", {"config.yaml": "", **files})
    assert len(files["assignments/numbers/assignment.yaml"].splitlines()) <= 20
    for command in (["verify", "numbers"], ["release", "numbers", "--out", tmp_path / "kit"]):
        done = run(*command, cwd=course)
        assert done.returncode == 0, done.stdout + done.stderr
    write(
        tmp_path / "kit",
        {"numbers_lab.py": "def power(b, e):\n    return e and b * power(b, e - 1)\n"},
    )
    assert "Your base case returns 0" in run("check", cwd=tmp_path / "kit").stdout


def test_generated_inputs_are_kept_and_the_smallest_failure_is_shown(tmp_path):
    course = Course(
        tmp_path,
        one_part("generate: 'top(lists(integers(-9, 9), min_size=1))'"),
        "def top(x): return max(x)",
    )
    message = said(course.grade({"bo": "def top(x): return max([0, *x])"})["bo"])
    assert re.search(r"top\(\[-\d\]\)", message)
    drawn = course.root / "reference/lab/drawn.json"
    drawn.write_text(json.dumps({name: ["top([-777])"] for name in json.loads(drawn.read_text())}))
    assert "top([-777])" in said(rows(course.ok("grade", "lab", "--format", "json"))["bo"])


def test_a_generate_line_needs_a_strategy(tmp_path):
    course = Course(tmp_path, one_part("generate: 'area(1, 2)'"))
    assert "line 3: no inputs can be drawn" in course.refuses("verify", "lab")


def test_a_stand_in_lifts_only_what_the_helper_broke(tmp_path):
    reference = "def area(w, h):\n    secret_name = w * h\n    return secret_name\n"
    box = "def box(n):\n    return area(n, n) * n\n"
    lab = PAIR.replace('shout("hi")', "box(3)\n    stand_ins: [area]")
    graded = Course(tmp_path, lab, reference + box).grade({
        "helper": WRONG + box,
        "absent": box,
        "both": WRONG + box.replace("* n", "+ n"),
        "nosy": WRONG + "def box(n):\n    return area.__code__.co_varnames\n",
    })  # fmt: skip
    assert [scores(graded[who])[1] for who in ("helper", "absent", "both", "nosy")] == [4, 4, 0, 0]
    assert "staff's area" in said(graded["helper"])
    assert "secret_name" not in json.dumps(graded)


def test_a_known_mistake_lends_its_hint(tmp_path):
    course = Course(
        tmp_path,
        reference={
            "lab.py": RIGHT,
            "mistakes/adds.py": "# hint: You add,\n#   not multiply.\n" + WRONG,
        },
    )
    graded = course.grade(
        {"same": "def area(a, b):\n    return sum([b, a])\n", "other": "def area(w, h): return 0"}
    )
    assert [graded[who]["parts"][0]["hint"] for who in ("same", "other")] == [
        "You add, not multiply.",
        None,
    ]


def test_a_mistakes_knock_on_effect_alone_is_no_match(tmp_path):
    reference = {
        "lab.py": RIGHT,
        "mistakes/m.py": "# hint: About area.\ndef area(w, h): return 0\ndef shout(t): return ''",
    }
    graded = Course(tmp_path, reference=reference).grade(
        {"bo": "def area(w, h): return w * h\ndef shout(t): return ''"}
    )
    assert graded["bo"]["parts"][1]["hint"] is None


def test_programs_and_counts(tmp_path):
    reference = """
        def fib(n, known={}):
            if n not in known:
                known[n] = n if n < 2 else fib(n - 1) + fib(n - 2)
            return known[n]
        if __name__ == "__main__":
            print(fib(int(input("From 1 to 10: "))))
    """
    tests = """
        from grader import count_calls, run_program
        def test_program(student):
            assert run_program(student, typed=[7]).lines == ["13"]
        def test_calls(student):
            calls = count_calls(student, "fib")
            assert student.fib(12) == 144 and 12 < calls.count < 30
    """
    slow = "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
    graded = Course(tmp_path, one_part(), reference, {"test_lab.py": tests}).grade({
        "no_prompt": slow + "print(fib(int(input())))",
        "printed_prompt": slow + "print('A number (1 to 10):')\nprint(fib(int(input())))",
        "off": slow + "print(fib(int(input('n? ')) + 1))",
    })  # fmt: skip
    assert failing(graded["no_prompt"]) == failing(graded["printed_prompt"]) == {"test_calls"}
    assert "n? «7»" in said(graded["off"])


def test_new_makes_a_lab_that_works(course):
    solution = '''
        LIMIT = 3
        def _secret(x): return x
        def initials(names, limit=LIMIT):
            """Return the "initials"."""
            return [_secret(name[0].upper()) for name in names][:limit]
        def mean(a: float, b: float) -> float:
            return (a + b) / 2
        class Empty(Exception): pass
    '''
    course.ok("new", "fresh", "--from", course.inbox({"my lab.py": solution}) / "my lab.py")
    starter = (course.root / "assignments/fresh/starter/my_lab.py").read_text()
    assert "_secret" not in starter
    assert "def mean(a: float, b: float) -> float:" in starter
    graded = rows(
        course.ok(
            "grade",
            "fresh",
            course.inbox({"ada.py": solution, "bo.py": starter}),
            "--format",
            "json",
        )
    )
    assert (scores(graded["ada"]), scores(graded["bo"])) == ([10, 10, None], [0, 0, None])
    assert "fresh" in course.ok("list")
    assert "exists already" in course.refuses(
        "new", "fresh", "--from", course.root / "reference/lab/lab.py"
    )


def test_verify_shows_a_survivor_with_an_input_that_exposes_it(tmp_path):
    course = Course(
        tmp_path,
        one_part("calls: adult(30)"),
        "def adult(age):\n    return age >= 0 and age != 1\n",
    )
    done = course.run("verify")
    assert done.returncode == 1
    assert re.search(
        r"\+ return age > 0 and age != 1\s+Try adult\(0\) gives False, not True", done.stdout
    )
    course.edit(one_part("calls: adult(30)", extra="mutants_killed: 10\n"))
    assert course.run("verify").returncode == 0


def test_verify_counts_no_kill_that_the_unchanged_reference_would_suffer_too(tmp_path):
    slow = "import time\ndef f(n):\n    while time.process_time() < 0.6:\n        pass\n    return n + 1\n"
    heavy = "def f(n):\n    big = bytes(400 * 2**20)\n    return n * 2 + 1 if n > 5 else n - 3\n"
    for name, reference in {"slow": slow, "heavy": heavy}.items():
        done = Course(tmp_path / name, one_part("calls: f(1) is not None"), reference).run("verify")
        assert (done.returncode, "Survived" in done.stdout) == (1, True)


def test_a_mutant_that_cannot_be_graded_is_no_kill(tmp_path):
    tests = "def test_it(student, credit):\n    credit(student.f() or 7)\n"
    done = Course(tmp_path, one_part(), "def f(): return 1", {"test_lab.py": tests}).run("verify")
    assert done.returncode == 1
    assert "kill 0 of 3 mutants" in done.stdout
    assert "3 could not be graded" in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("reference", "files", "words"),
    [({"solutions/odd.py": WRONG}, {}, "solutions/odd should get full marks"),
     ({"mistakes/fine.py": "# hint: x\n" + RIGHT}, {}, "mistakes/fine gets full marks"),
     ({"mistakes/mute.py": SHOUT}, {}, "has no hint"),
     ({}, {"starter/lab.py": RIGHT}, "starter gets full marks"),
     ({}, {"test_more.py": "def test_x(): pass"}, "leaves out test_more.py"),
     ({"lab.py": RIGHT.replace("w * h", "__import__('time').time_ns()")}, {}, "Two runs disagree")],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_verify_finds(course, reference, files, words):
    course.edit(reference=reference, files=files)
    done = course.run("verify", "lab")
    assert done.returncode == 1
    assert words in done.stdout
