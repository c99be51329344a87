# file: test_lab.py
import unittest
from lab import mean

class Mean(unittest.TestCase):
    def setUp(self):
        self.items = [1, 2, 6]

    def tearDown(self):
        self.assertEqual(len(self.items), 3)

    def test_three(self):
        self.assertEqual(mean(self.items), 3)

    def test_subtests(self):
        for n in (1, 2, 3):
            with self.subTest(n=n):
                self.assertEqual(mean([n] * n), n)

    def test_cleanup(self):
        self.addCleanup(lambda: self.assertIsInstance(mean([1]), float))

    def test_empty(self):
        with self.assertRaises(ZeroDivisionError):
            mean([])

class TestPlainClass:
    def test_one(self):
        assert mean([5]) == 5

# reference
def mean(items):
    return sum(items) / len(items)

# solution: pops
def mean(items):
    count = len(items) or 1
    return sum(items.pop() for _ in range(len(items))) // count

# solution: halves
def mean(items):
    return sum(items) / min(len(items), 2)
