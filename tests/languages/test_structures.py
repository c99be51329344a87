"""Tests `sequences`, `growth` and hidden files in Java and C."""
# ruff: noqa: E501  The programs and their variants are data, one to a line.

from helpers import said
from language_helpers import check_cases, lab_of, needs

pytestmark = needs("javac", "gcc")

STACK = """\
import java.util.*;
public class Stack {
    private final List<Integer> items = new ArrayList<>();
    private int total;
    public void push(int item) { items.add(item); total += item; }
    public int pop() {
        if (items.isEmpty()) throw new IllegalStateException();
        total -= items.get(items.size() - 1);
        return items.remove(items.size() - 1);
    }
    public int total() { return total; }
    public List<Integer> items() { return new ArrayList<>(items); }
}
"""
LIST = """\
#include <stdlib.h>
typedef struct node { int value, size; struct node *next; } Node;
int size(Node *top) { return top ? top->size : 0; }
Node *push(Node *top, int value) {
    Node *node = malloc(sizeof *node);
    node->value = value;
    node->size = top ? top->size + 1 : 1;
    node->next = top;
    return node;
}
Node *pop(Node *top) {
    if (!top) return NULL;
    Node *rest = top->next;
    free(top);
    return rest;
}
int peek(Node *top) { return top->value; }
"""


def test_java(tmp_path):
    def steps(*more):
        return {"sequences": {"start": "Stack()", "steps": ["it.push(integers(1, 9))", *more], "examples": 8, "length": 30}}  # fmt: skip

    growth = {"prepare": "s = Stack()\nfor i in range(n):\n    s.push(i % 7)", "call": "s.total()"}
    parts = [steps("it.pop()"), steps("it.items().clear()", "it.items()"), steps("it.total()"), {"growth": growth}]  # fmt: skip
    cases = {
        "right": ("int item", "int item", [], ""),
        "silent": ("throw new IllegalStateException()", "return 0", [0], "var stack1 = new Stack();|stack1.pop();  // this step"),
        "exposes": ("new ArrayList<>(items)", "items", [1], ".clear();"),
        "lacks_pop": ("int pop()", "int take()", [0], "no pop"),
        "shared": ("private int total", "private static int total", [2], "var stack2 = new Stack();"),
        "scans": ("{ return total; }", "{ int sum = 0; for (int each : items) sum += each; return sum; }", [3], "your time doubles"),
    }  # fmt: skip
    check_cases(lab_of(tmp_path, "Stack.java", STACK, parts), STACK, cases)


def test_a_scan_is_found_in_a_java_class_that_is_reloaded_for_each_trial(tmp_path):
    search = (
        "class Lab { static int calls; static int search(int[] a, int x) { calls++;"
        " int lo = 0, hi = a.length; while (lo < hi) { int mid = (lo + hi) / 2;"
        " if (a[mid] < x) lo = mid + 1; else hi = mid; } return lo; } }"
    )
    growth = {"prepare": "items = list(range(n))", "call": "search(items, n - 1)"}
    cases = {"right": ("/ 2", ">> 1", [], ""), "scans": ("(lo + hi) / 2", "lo", [0], "doubles")}
    check_cases(lab_of(tmp_path, "Lab.java", search, [{"growth": growth}]), search, cases)


def test_c(tmp_path):
    steps = ["it = push(it, integers(1, 9))", "it = pop(it)", "peek(it)"]
    sequences = {"start": "push(None, 0)", "steps": steps, "examples": 6, "length": 16}
    growth = {"prepare": "top = None\nfor i in range(n):\n    top = push(top, i)", "call": "size(top)"}  # fmt: skip
    cases = {
        "right": ("int value", "int value", [], ""),
        "freed": ("return rest;", "return top->next;", [0], "Node *p1 = push(NULL, 0);|pop(p1);  // this step"),
        "unset": ("    node->value = value;\n", "", [0], "never given a value"),
        "walks": ("return top ? top->size : 0;", "int n = 0; for (; top; top = top->next) n++; return n;", [1], "your time doubles"),
    }  # fmt: skip
    course = lab_of(tmp_path, "lab.c", LIST, [{"sequences": sequences}, {"growth": growth}])
    check_cases(course, LIST, cases)


def test_a_hidden_file_is_there_only_for_its_hidden_tests(tmp_path):
    first = '#include <stdio.h>\nint first(char *name) { FILE *file = fopen(name, "r"); return file ? getc(file) : -1; }\n'
    part = {"calls": "first('b.txt')", "hidden": {"calls": "first('b.txt')", "files": ["b.txt"]}}
    course = lab_of(tmp_path, "lab.c", first, [part], files={"b.txt": "A"})
    graded = course.grade_each({"ada": first, "bo": first.replace("getc(file)", "0")})
    assert (graded["ada"]["score"], graded["bo"]["score"]) == (1, 0.5)
    assert "expected: 65" in said(graded["bo"])
