"""This benchmark plays the last minutes before a deadline against the site, on loopback.

python tests/benchmarks/deadline.py LAB [--dask] [--minutes N] [--rate N]

LAB is a bundled lab, such as `eight_queens`, or `calls` for a lab of 20 calls.
1,000 students hand in 5 times a second, at random moments, for ten minutes unless told otherwise.
Half of their submissions are wrong. Each student loads the pages that a browser would, and waits
for the public results as its script does. Two TAs mark a student every three seconds.
"""

import argparse
import asyncio
import json
import random
import re
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from common import timed, write

sys.path.append(str(Path(__file__).parents[1]))
from desk_helpers import Client, Server
from fault_helpers import Dask
from site_helpers import multipart

from grader.gradebook.store import open_store

STUDENTS = 1000
# A student stays this long for the search for their bug, and gives up on the tests after this long.
WATCHES_SECONDS = 15
MOST_SECONDS = 1500
CALLS = [f"double({n})" for n in range(20)]
MANUAL_PART = "  - {name: by hand, points: 5, manual: true}\n"
seconds = defaultdict(list)


def make_course(root, lab):
    """Return the lab's file name, and its right and its wrong solutions."""
    timed("init", root)
    if lab == "calls":
        hidden = [f"double({n})" for n in range(20, 25)]
        part = f"  - {{name: double, points: 20, calls: {CALLS}, hidden: {{calls: {hidden}}}}}\n"
        wrong = "def double(n):\n    return 2 * n if n < 9 else 2 + n\n"
        files = {"lab.py": "def double(n):\n    return 2 * n\n", "mistakes/adds.py": wrong}
        write(root / "reference/calls", files)
        write(root, {"assignments/calls/assignment.yaml": f"files: [lab.py]\nrubric:\n{part}"})
    path = root / "assignments" / lab / "assignment.yaml"
    text = path.read_text().replace("rubric:\n", f"opens: 2020-01-01\nrubric:\n{MANUAL_PART}")
    path.write_text(text)
    people = "".join(f"s{n},Student Number{n}\n" for n in range(STUDENTS))
    config = (root / "config.yaml").read_text() + "\nroster: roster.csv\n"
    write(root, {"config.yaml": config, "roster.csv": f"id,name\n{people}"})
    folder = root / "reference" / lab
    solution = next(path for path in folder.iterdir() if path.suffix in (".py", ".java"))
    mistakes = sorted(folder.glob(f"mistakes/*{solution.suffix}"))
    return solution.name, solution.read_text(), [each.read_text() for each in mistakes]


async def fetch(port, secret, path, body=b"", accept="text/html"):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(
        f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n"
        f"Authorization: Bearer {secret}\r\nAccept: {accept}\r\nContent-Length: {len(body)}\r\n"
        "Content-Type: multipart/form-data; boundary=EDGE\r\n\r\n".encode()
        + body
    )
    head, _, content = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    assert head.startswith(b"HTTP/1.1 200"), (head, content)
    return json.loads(content) if accept == "application/json" else content


async def hand_in(port, secret, lab, files, delay):
    await asyncio.sleep(delay)
    await fetch(port, secret, f"/labs/{lab}/")
    began = time.monotonic()
    form = multipart(files, key=str(delay))
    reply = await fetch(port, secret, f"/labs/{lab}/attempts", form, "application/json")
    seconds["a receipt"].append(time.monotonic() - began)
    await fetch(port, secret, reply["go"])
    pause, progress, until = 0.3, {"state": "waiting"}, began + MOST_SECONDS
    for state, name in (("waiting", "public results"), ("diagnosing", "the suspect line")):
        if progress["state"] == state:
            while progress["state"] == state and time.monotonic() < until:
                await asyncio.sleep(pause + progress.get("seconds", 0))
                pause = min(pause * 1.4, 3)
                progress = await fetch(port, secret, reply["progress"], accept="application/json")
            assert progress["state"] != "unavailable"
            has_come = progress["state"] != state
            if has_come:
                await fetch(port, secret, reply["go"])
            seconds[name].append(time.monotonic() - began if has_come else float("inf"))
            until = time.monotonic() + WATCHES_SECONDS
    return reply["report"]["students"][0]["receipt"]


def mark(server, link, lab, chance, is_over):
    ta, part = Client(link), server.handle("by hand")
    while not is_over.wait(3):
        address = server.student(f"s{chance.randrange(STUDENTS)}", lab=lab)
        began = time.monotonic()
        ta.open(address)
        opened = time.monotonic()
        ta.agree(f"{address}/mark", part=part, points=chance.randrange(6))
        seconds["a TA's page"].append(opened - began)
        seconds["a TA's mark"].append(time.monotonic() - opened)
        ta.decide(f"{server.home}news", lab=lab)


def watch_memory(server, cluster, peaks, is_over):
    own = psutil.Process(server.process.pid)
    tops = [own, *(psutil.Process(each.pid) for each in cluster.processes)]
    while not is_over.wait(5):
        with suppress(psutil.Error):
            every = [each for top in tops for each in (top, *top.children(recursive=True))]
            peaks.append(sum(each.memory_full_info().pss for each in every))


async def play(server, lab, secrets, work, minutes, rate):
    name, right, wrong = work
    chance, comment = random.Random(0), "//" if name.endswith(".java") else "#"
    hand_ins = []
    for number in range(round(minutes * 60 * rate)):
        source = f"{chance.choice(wrong) if number % 2 else right}{comment} {number}\n"
        delay = chance.uniform(0, minutes * 60)
        hand_ins.append(
            hand_in(server.port, secrets[number % STUDENTS], lab, {name: source}, delay)
        )
    return await asyncio.gather(*hand_ins)


def workers_cpu(server):
    """Return the machine's CPU time so far, less the server's and that of the simulated people."""
    machine = psutil.cpu_times()
    others = (psutil.Process(), psutil.Process(server.process.pid))
    busy = machine.user + machine.nice + machine.system
    return busy - sum(sum(each.cpu_times()[:2]) for each in others)


def main(lab, dask, minutes, rate):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root, cluster, options = folder / "course", Dask(folder, {}), ["--jobs", "2"]
        work = make_course(root, lab)
        if dask:
            stack.callback(cluster.start("scheduler", "--port", "0").kill)
            options = ["--cluster", cluster.address()]
            for _ in range(2):
                stack.callback(cluster.worker().kill)
        server = Server(root, *options)
        stack.callback(server.process.wait)
        stack.callback(server.process.terminate)
        secrets = re.findall(r"/enter/(\w+)", timed("link", "--students", "--course", root)[0])
        while not list(root.glob(".grader/kits/*/*.zip")):  # A lab opens long before it is due.
            time.sleep(1)
        is_over, peaks = threading.Event(), []
        stack.callback(is_over.set)
        threading.Thread(target=watch_memory, args=(server, cluster, peaks, is_over)).start()
        for name in ("Ben", "Cleo"):
            link = timed("link", name, "--course", root)[0].strip()
            arguments = (server, link, lab, random.Random(name), is_over)
            threading.Thread(target=mark, args=arguments).start()
        began, cpu_before = time.monotonic(), workers_cpu(server)
        receipts = asyncio.run(play(server, lab, secrets, work, minutes, rate))
        took, workers = time.monotonic() - began, workers_cpu(server) - cpu_before
        is_over.set()
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        cpu = sum(psutil.Process(server.process.pid).cpu_times()[:2])
        with open_store(root) as store:
            stored = [each.receipt for own in store.attempts(lab).values() for each in own]
            graded = len(store.runs(lab))
    assert sorted(stored) == sorted(receipts)
    print(f"{len(receipts)} receipts, each an attempt. After {took:.0f} s, {graded} were graded.")
    for name, times in sorted(seconds.items()):
        times.sort()
        came = sum(each < float("inf") for each in times)
        middle, high = times[len(times) // 2], times[int(len(times) * 0.95)]
        print(
            f"{name}: median {middle:.3f} s, 95th percentile {high:.3f} s; {came} of {len(times)}"
        )
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024
    print(f"The server: {peak} MB, and {1000 * cpu / len(receipts):.0f} ms of CPU a hand-in.")
    print(f"With its workers: {max(peaks) // 2**20} MB.")
    print(f"The workers: {1000 * workers / len(receipts):.0f} ms of CPU a hand-in.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("lab")
    parser.add_argument("--dask", action="store_true")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=float, default=5, help="hand-ins a second")
    main(**vars(parser.parse_args()))
