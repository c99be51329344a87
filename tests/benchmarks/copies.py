"""Plants 20 disguised copies among 200 real submissions, and counts those in the top 30 pairs, beside copydetect.

pip install copydetect
python tests/benchmarks/copies.py DATA.zip [FIRST_SEED]
"""

import ast
import builtins
import heapq
import io
import random
import sys
import time
from itertools import combinations
from statistics import mean

from refactory import QUESTIONS, read_question, submissions

from grader.insight.similarity import Work, similar_pairs

SEEDS = 5


def renamed(source, new_name):
    """The code without docstrings, and with each of its own variables renamed."""
    tree, names = ast.parse(source), {}
    nodes = list(ast.walk(tree))
    kept = {
        *dir(builtins),
        *(node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.alias)),
    }
    for node in nodes:
        for field in ("id", "arg"):
            if (
                (old := getattr(node, field, None))
                and old not in kept
                and not isinstance(node, ast.keyword)
            ):
                setattr(node, field, names.setdefault(old, new_name(len(names))))
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) and node.body[1:]:
            del node.body[0]
    return tree


def disguise(source, rng):
    """New names, functions and independent assignments in another order, comments, and another layout."""
    tree = renamed(source, lambda n: f"{rng.choice(['val', 'item', 'temp', 'cur', 'my'])}_{n}")
    rng.shuffle(tree.body)
    for node in ast.walk(tree):
        body = node.body if isinstance(getattr(node, "body", None), list) else []
        for position in range(len(body) - 1):
            pair = body[position : position + 2]
            one, other = ({n.id for n in ast.walk(s) if isinstance(n, ast.Name)} for s in pair)
            if all(isinstance(statement, ast.Assign) for statement in pair) and not one & other:
                body[position : position + 2] = pair[::-1]
    lines = [
        line.replace("    ", "  ") + rng.choice(["", "", "\n", "  # check this"])
        for line in ast.unparse(tree).split("\n")
    ]
    return "# My own work\n" + "\n".join(lines) + "\n"


def by_us(sources):
    pairs, _ = similar_pairs(
        [Work(str(n), {"lab.py": s.encode()}) for n, s in enumerate(sources)], {}, 30
    )
    return [tuple(int(work.student) for work in pair.works) for pair in pairs]


def by_copydetect(sources):
    from copydetect import CodeFingerprint, compare_files

    prints = [
        CodeFingerprint("lab.py", 25, 1, fp=io.StringIO(source)) for source in sources
    ]  # Its default settings.
    every_pair = combinations(range(len(sources)), 2)
    return heapq.nlargest(
        30, every_pair, key=lambda p: sum(compare_files(prints[p[0]], prints[p[1]])[1])
    )


def main(data, first_seed):
    for number in QUESTIONS:
        # Two that differ only in names and comments are copies already, so only one of them is kept.
        distinct = {}
        for code in submissions(read_question(data, number)).values():
            distinct.setdefault(ast.dump(renamed(code.decode(), lambda n: f"v{n}")), code.decode())
        for method in (by_us, by_copydetect):
            found, began = [], time.perf_counter()
            for seed in range(first_seed, first_seed + SEEDS):
                rng = random.Random(seed)
                sources = rng.sample(list(distinct.values()), 200)
                sources += [disguise(source, rng) for source in sources[:20]]
                order = rng.sample(range(220), 220)  # So that ties favour nobody.
                top = [
                    sorted(order[n] for n in pair) for pair in method([sources[n] for n in order])
                ]
                found.append(sum(other == one + 200 for one, other in top))
            seconds = (time.perf_counter() - began) / SEEDS
            print(
                f"question {number}, {method.__name__}: {found}, mean {mean(found):.1f} of 20, {seconds:.1f} s a class"
            )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 0)
