# file: test_lab.py
import lab

def test_a_getter_gives_a_copy():
    shelf = lab.Shelf(["a"])
    shelf.books().append("b")
    assert shelf.books() == ["a"]

def test_the_constructor_copies():
    books = ["a"]
    shelf = lab.Shelf(books)
    books.clear()
    assert shelf.books() == ["a"]

def test_rows_are_apart():
    grid = lab.blank(2)
    grid[0][0] = 1
    assert grid == [[1, 0], [0, 0]]

def test_a_default_is_new_each_time():
    assert lab.push(1) == [1]
    assert lab.push(2) == [2]

def test_sorts_in_place():
    items = [2, 1]
    assert lab.order(items) is items

# reference
class Shelf:
    def __init__(self, books):
        self._books = list(books)
    def books(self):
        return self._books[:]
def blank(n):
    return [[0] * n for _ in range(n)]
def push(item, onto=None):
    return (onto or []) + [item]
def order(items):
    items.sort()
    return items

# changed: shares
class Shelf:
    def __init__(self, books):
        self._books = books
    def books(self):
        return self._books
def blank(n):
    return [[0] * n] * n
def push(item, onto=[]):
    onto.append(item)
    return onto
def order(items):
    return sorted(items)
