import pandas


def grow(board, n):
    yield board
    for col in set(range(n)) - set(board):
        if all(abs(col - c) != len(board) - r for r, c in enumerate(board)):
            yield from grow([*board, col], n)


def search(n):
    lengths = [len(board) for board in grow([], n)]
    return len(lengths), lengths.count(n)


sizes = pandas.DataFrame({"n": range(4, 9)})
sizes["boards"], sizes["solutions"] = zip(*sizes["n"].map(search))
cheapest = int(sizes.assign(cost=sizes.boards / sizes.solutions).sort_values("cost").iloc[0]["n"])


def plot_growth():
    return sizes.plot(x="n", y="boards", logy=True, ylabel="Boards", marker="o")
