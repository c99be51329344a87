import pytest
from test_queens import check


@pytest.mark.parametrize("rows", [(7,), (5, 3), (4, 1, 3, 6)], ids=str)
def test_keeps_the_given_queens(student, reference, rows):
    check(student, reference, rows)
