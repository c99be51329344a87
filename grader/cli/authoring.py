"""new, list, verify and release."""

from __future__ import annotations

from pathlib import Path

import click

from .common import ANY_PATH, course_option, deliver, find_course, jobs_option, say, terminal
from .progress import progress_bar


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.option("--from", "solution", required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path),
              help="Your solution, named as students will name theirs.")  # fmt: skip
@course_option
def new(lab_name: str, solution: Path, root: Path | None) -> None:
    """Make a working lab from a solution."""
    from grader.formats.text import listed
    from grader.workflows.authoring.new import new_lab

    with progress_bar(f"Making {lab_name}"):
        files, untested = new_lab(find_course(root), lab_name, solution)
    say("\n  ".join(["Wrote:", *files]))
    if untested:
        say(
            f"No call was found for {listed(untested)}. Such a part is manual until you give it one."
        )
    say(f"The calls are guesses. Read them, add your own, then run: grader verify {lab_name}")


@click.command("list")
@course_option
def list_labs(root: Path | None) -> int:
    """Show the course's labs."""
    from rich.table import Table

    from grader.errors import UserError
    from grader.formats.text import points
    from grader.reports.scorecard import plain

    course, problems = find_course(root, or_bundled=True), []
    table = Table("Lab", "Title", "Hand in", "Points", "Due", box=None, pad_edge=False)
    table.columns[0].no_wrap, table.columns[3].justify = True, "right"
    for name in course.lab_names():
        try:
            lab = course.lab(name)
        except UserError as error:
            problems.append(error)
        else:
            due = f"{lab.due:%Y-%m-%d %H:%M}" if lab.due else ""
            table.add_row(
                *map(plain, (name, lab.title, ", ".join(lab.files), points(lab.max_score), due))
            )
    terminal().print(plain(course.name or str(course.root), "bold"), table)
    if problems:
        raise UserError("\n".join(map(str, problems)))
    return 0


@click.command()
@click.argument("lab_names", metavar="[LAB]...", nargs=-1)
@jobs_option
@course_option
def verify(lab_names: tuple[str, ...], jobs: int | None, root: Path | None) -> int:
    """Test the labs themselves, with right solutions, wrong ones and mutants."""
    from grader.execution.pool import available_cores
    from grader.reports.class_table import heading
    from grader.reports.scorecard import labelled, plain, symbols
    from grader.workflows.authoring.verify import verify as verify_lab
    from grader.workflows.prepare import keep_draws

    course, console, failures = find_course(root, or_bundled=True), terminal(), 0
    signs = symbols(console)
    for lab in [course.lab(name) for name in lab_names or course.lab_names()]:
        with progress_bar(f"Verifying {lab.name}") as progress:
            result = verify_lab(lab, jobs or available_cores(), progress)
        keep_draws(lab, result.bundle)
        heading(console, lab.name)
        for holds, text in result.findings:
            console.print(
                labelled(signs["pass" if holds else "fail"], text, "green" if holds else "red")
            )
        for survivor in result.survivors:
            console.print(plain(f"  Survived in {survivor.place}:", "yellow"))
            for line in survivor.diff:
                console.print(
                    labelled(line[0], line[1:].strip(), "green" if line[0] == "+" else "red", 4)
                )
            found = survivor.exposed_by
            console.print(
                labelled(
                    "Try" if found else "",
                    found or "No input was found that exposes it.",
                    "bold",
                    4 if found else 3,
                )
            )
        failures += not result.passed
    return int(failures > 0)


@click.command()
@click.argument("lab_name", metavar="LAB")
@click.option(
    "--out",
    type=ANY_PATH,
    help="A new folder, or an earlier kit to add to. With --gradescope, the zip.",
)
@click.option(
    "--gradescope",
    "for_gradescope",
    is_flag=True,
    help="Build Gradescope's autograder zip, and no kit.",
)
@course_option
def release(lab_name: str, out: Path | None, for_gradescope: bool, root: Path | None) -> None:
    """Write the student kit: handout, starter, and public tests with their answers."""
    from grader.formats.text import plural
    from grader.workflows.authoring.release import release as release_lab

    lab = find_course(root).lab(lab_name)
    if for_gradescope:
        from grader.workflows.authoring.gradescope_zip import autograder_zip

        out = out if out and out.suffix == ".zip" else (out or Path()) / "autograder.zip"
        with progress_bar(f"Releasing {lab.name}"):
            archive = autograder_zip(lab)
        deliver([("", archive)], out, "")
        return say(
            "It holds the reference and the hidden tests. Upload it to Gradescope, and give it to no student."
        )
    if out is None:
        raise click.UsageError("Say where the kit goes: --out DIR")
    with progress_bar(f"Releasing {lab.name}"):
        released = release_lab(lab, out)
    say("\n  ".join([f"Wrote the kit in {out}:", *released.files]))
    say(
        f"It has {plural(released.public_tests, 'public test')}, and leaves out {released.hidden_tests} hidden."
    )
    say(
        f"Proved with {plural(released.proved_with, 'solution')}. Students run 'grader check' in that folder."
    )
