"""The class page and similarity for 2,000 students, beside 200. Needs Chromium.

python tests/benchmarks/class_page.py
"""

import json
import shutil
import tempfile
from pathlib import Path

from common import grade, timed, write
from playwright.sync_api import sync_playwright
from speed import make_course, solution

ACTIONS = {
    "sort": "document.querySelector('th:last-child button').click()",
    "search": "search.value = 's001'; search.dispatchEvent(new Event('input'))",
}


def measure(root, count, browser):
    course, site = make_course(root / "course"), root / "site"
    sources = {
        f"s{n:05}.py": solution(n, n % 3) + f"def spare(x):\n    return x * {n % 97} - {n % 89}\n"
        for n in range(count)
    }
    grade(course, "calls", write(root / "class", sources))
    output, comparing = timed("similar", "calls", "--course", course, "--format", "json")
    writing = timed("report", "calls", "--course", course, "--format", "html", "--out", site)[1]
    page = browser.new_page()
    page.goto((site / "index.html").as_uri())
    times = {"load": page.evaluate("performance.getEntriesByType('navigation')[0].duration")}
    for name, script in ACTIONS.items():
        times[name] = page.evaluate(
            f"() => {{ const t = performance.now(); {script}; document.body.offsetHeight; return performance.now() - t }}"
        )
    print(
        f"{count}: site written in {writing:.1f} s;",
        ", ".join(f"{name} {ms:.0f} ms" for name, ms in times.items()),
    )
    print(
        f"  similar: {comparing:.1f} s, {json.loads(output)['compared']:,} of {count * (count - 1) // 2:,} pairs in full"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for size in (200, 2000):
            measure(Path(name, str(size)), size, chromium)
