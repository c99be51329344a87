# file: test_lab.py
import unittest
from lab import double

class Test(unittest.TestCase):
    case = unittest.TestCase.subTest
    def test_it(self):
        with self.case():
            self.assertEqual(double(2), 4)

# reference
def double(n):
    return 2 * n

# solution: zero
def double(n):
    return 0
