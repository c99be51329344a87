import pytest
from test_maze import check, solve

MAZES = {
    "spiral": "#######\n#     #\n# ### #\n# #S# #\n# #   #\n#E#####\n#######\n",
    "open room": "######\n#   S#\n#    #\n#E   #\n######\n",
    "only diagonally": "#####\n#S ##\n#  ##\n###E#\n#####\n",
}


@pytest.mark.parametrize("name", MAZES)
def test_prints_the_answer(student, reference, name):
    check(reference, MAZES[name], "\n".join(solve(student, MAZES[name]).lines), "the output")
