# file: test_lab.py
import random
from unittest.mock import patch
import lab

def test_a_seed_repeats():
    random.seed(170)
    first = lab.deal()
    random.seed(170)
    assert first == random.sample(range(52), 5)

@patch("random.random", side_effect=[0.1, 0.9])
def test_scripted(_):
    assert [lab.flip(), lab.flip()] == ["heads", "tails"]

def test_its_own_generator():
    assert lab.pick(random.Random(1), "abc") == random.Random(1).choice("abc")

# reference
import random
def deal():
    return random.sample(range(52), 5)
def flip():
    return "heads" if random.random() < 0.5 else "tails"
def pick(generator, items):
    return generator.choice(items)

# changed: backwards
def deal():
    return sorted(random.sample(range(52), 5))
def flip():
    return "tails" if random.random() < 0.5 else "heads"
