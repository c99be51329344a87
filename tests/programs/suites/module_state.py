# file: test_lab.py
import lab

def test_a_global_is_read():
    lab.RATE = 3
    assert lab.price(2) == 6

def test_a_global_is_written():
    lab.deposit(5)
    assert lab.balance == 5

def test_a_board_is_shared():
    board = lab.board
    lab.play(0)
    board[1] = "O"
    assert (board[0], lab.free()) == ("X", [2])

def test_a_class_attribute():
    lab.Ticket.next_number = 7
    assert [lab.Ticket().number, lab.Ticket().number] == [7, 8]

def test_a_library_is_replaced():
    lab.math.floor = lambda x: 42
    assert lab.whole(1.5) == 42

def test_the_library_is_back():
    assert lab.whole(1.5) == 1

# reference
import math
RATE, balance, board = 2, 0, [""] * 3
def price(n):
    return RATE * n
def deposit(n):
    global balance
    balance += n
def play(at):
    board[at] = "X"
def free():
    return [at for at, mark in enumerate(board) if not mark]
def whole(x):
    return math.floor(x)
class Ticket:
    next_number = 1
    def __init__(self):
        self.number = Ticket.next_number
        Ticket.next_number += 1

# changed: local
def price(n):
    return 2 * n
def deposit(n):
    balance = n
def play(at):
    global board
    board = ["X", *board[1:]]
def whole(x):
    return int(x)
