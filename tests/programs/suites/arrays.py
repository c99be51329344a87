# needs: numpy

# file: test_lab.py
import numpy as np
import pytest
import lab

def test_a_view():
    grid = np.zeros((2, 2))
    assert np.shares_memory(lab.first_row(grid), grid)

def test_close():
    np.testing.assert_allclose(lab.unit(np.array([3, 4])), [0.6, 0.8])

def test_approx():
    assert lab.unit(np.array([0.0, 2.0])) == pytest.approx([0, 1])

def test_dtype():
    assert lab.unit(np.ones(2, "float32")).dtype == np.float32

def test_seeded():
    np.random.seed(3)
    drawn = lab.noise()
    np.random.seed(3)
    assert drawn == np.random.rand()

# reference
import numpy as np
def first_row(grid):
    return grid[0]
def unit(vector):
    return vector / np.linalg.norm(vector)
def noise():
    return np.random.rand()

# changed: copies
def first_row(grid):
    return grid[0].copy()
def unit(vector):
    return np.array(vector.tolist()) / vector.sum()
def noise():
    return np.random.default_rng(1).random()
