# file: test_lab.py
import unittest
from lab import mean, later

def setUpModule():
    global SAMPLE
    SAMPLE = [1, 2]

class Common:
    def test_shared(self):
        self.assertAlmostEqual(mean(self.items), 1.5)

class Lists(Common, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.items = [1, 2]

    def test_subtests(self):
        for items in ([1], [3, 3], [0, 6]):
            with self.subTest(items):
                self.assertIn(mean(items), (1, 3))

    def test_leaves_its_argument(self):
        self.addCleanup(lambda: self.assertEqual(SAMPLE, [1, 2]))
        mean(SAMPLE)

    def test_empty(self):
        self.assertRaisesRegex(ValueError, "empty", mean, [])

class Tuples(Common, unittest.TestCase):
    items = (1, 2)

class Waiting(unittest.IsolatedAsyncioTestCase):
    async def test_later(self):
        self.assertEqual(await later(1), 2)

# reference
import asyncio
def mean(items):
    if not items:
        raise ValueError("empty")
    return sum(items) / len(items)
async def later(n):
    await asyncio.sleep(0)
    return n + 1

# changed: pops
def mean(items):
    count, total = len(items), 0
    while items:
        total = items.pop()
    return total / count
def later(n):
    return n + 1
