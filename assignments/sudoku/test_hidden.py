import pytest
from test_sudoku import grid

EMPTY_ROWS = " 000000000" * 6


@pytest.mark.parametrize("rows", ["000000000 000000000 000000000", "900000001 000070000 000000500"])
def test_any_solution(student, rows):
    given, yours = grid(rows + EMPTY_ROWS), grid(rows + EMPTY_ROWS)
    assert student.solve(yours) is True
    boxes = [
        [yours[r + i][c + j] for i in range(3) for j in range(3)]
        for r in (0, 3, 6)
        for c in (0, 3, 6)
    ]
    for group in [*yours, *zip(*yours, strict=True), *boxes]:
        assert sorted(group) == list(range(1, 10))
    assert all(given[r][c] in (0, yours[r][c]) for r in range(9) for c in range(9))
