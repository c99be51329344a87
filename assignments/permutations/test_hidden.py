import pytest
from test_permute import check_queens, check_words


@pytest.mark.parametrize(("word", "curr"), [("spade", 0), ("zyx", 2)])
def test_permute(student, reference, word, curr):
    check_words(student.permute, reference.permute, word, curr)


@pytest.mark.parametrize(("word", "curr"), [("banana", 0), ("level", 2)])
def test_permute_unique(student, reference, word, curr):
    check_words(student.permute_unique, reference.permute_unique, word, curr)


@pytest.mark.parametrize("n", [2, 6, 7])
def test_first_queens(student, reference, n):
    check_queens(student, reference, n)
