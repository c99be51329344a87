# file: test_lab.py
import inspect, sys, tracemalloc, unittest
from unittest import mock
import lab

def setUpModule():
    global NUMBERS
    NUMBERS = list(range(300))

class Sums:
    def test_empty(self):
        self.assertEqual(self.add([]), 0)
    def test_many(self):
        self.assertEqual(self.add(NUMBERS), 44850)

class TestByLoop(Sums, unittest.TestCase):
    add = staticmethod(lab.by_loop)
    def test_needs_no_stack(self):
        self.addCleanup(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(len(inspect.stack(0)) + 100)
        self.add(NUMBERS)
    def test_keeps_nothing(self):
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.add(iter(range(20_000)))
        self.assertLess(tracemalloc.get_traced_memory()[1], 100_000)

class TestByRecursion(Sums, unittest.TestCase):
    add = staticmethod(lab.by_recursion)
    def test_calls_itself(self):
        names = []
        sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
        try:
            self.add([1, 2, 3])
        finally:
            sys.setprofile(None)
        self.assertGreater(names.count("by_recursion"), 2)
    def test_goes_nearly_as_deep_as_python_allows(self):
        self.assertEqual(self.add([1] * 900), 900)
    def test_and_no_deeper(self):
        with self.assertRaises(RecursionError):
            self.add([1] * 1000)

class TestMain(unittest.TestCase):
    @mock.patch("builtins.print")
    def test_arguments(self, printed):
        with mock.patch.object(sys, "argv", ["lab.py", "2", "3"]):
            lab.main()
        printed.assert_called_once_with(5)
    @mock.patch("sys.argv", ["lab.py", "x"])
    def test_usage(self):
        with self.assertRaises(SystemExit) as caught:
            lab.main()
        self.assertEqual(caught.exception.code, 2)
        self.assertIsInstance(caught.exception.__cause__, ValueError)

# reference
import sys
def by_loop(numbers):
    total = 0
    for number in numbers:
        total += number
    return total
def by_recursion(numbers):
    return numbers[0] + by_recursion(numbers[1:]) if numbers else 0
def main():
    try:
        print(sum(map(int, sys.argv[1:])))
    except ValueError as error:
        raise SystemExit(2) from error

# solution: swapped
import sys
def by_loop(numbers):
    numbers = list(numbers)
    return numbers[0] + by_loop(numbers[1:200]) + sum(numbers[200:]) if numbers else 0
def by_recursion(numbers):
    return sum(numbers)
def main():
    if not sys.argv[1].isdigit():
        sys.exit(2)
    print(str(int(sys.argv[1]) + int(sys.argv[2])))
