# file: test_lab.py
import abc, copy, dataclasses, inspect, pickle
import pytest
from lab import Money, Shape, Square

class Dot(Shape):
    def area(self):
        return 0

def test_abstract():
    assert isinstance(Shape, abc.ABCMeta) and inspect.isabstract(Shape)
    with pytest.raises(TypeError):
        Shape()

def test_a_subclass_inherits():
    assert Dot().describe() == "area 0"

def test_property():
    assert isinstance(Square.side, property)
    with pytest.raises(AttributeError):
        Square(1).side = 2

def test_overrides():
    assert "area" in vars(Square) and "describe" not in vars(Square)

def test_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Money(1).cents = 2
    assert dataclasses.asdict(Money(1)) == {"cents": 1}

def test_operators():
    assert sum([Money(1), Money(2)], Money(0)) == Money(3)
    assert len({Money(1), Money(1)}) == 1
    assert Money(1).__add__(5) is NotImplemented

def test_pickle_and_copy():
    assert pickle.loads(pickle.dumps(Money(4))) == copy.deepcopy(Money(4))

# reference
import abc, dataclasses
class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...
    def describe(self):
        return f"area {self.area()}"
class Square(Shape):
    def __init__(self, side):
        self._side = side
    @property
    def side(self):
        return self._side
    def area(self):
        return self._side ** 2
@dataclasses.dataclass(frozen=True)
class Money:
    cents: int
    def __add__(self, other):
        return Money(self.cents + other.cents) if isinstance(other, Money) else NotImplemented

# solution: loose
class Shape:
    def describe(self):
        return "area ?"
class Square(Shape):
    def __init__(self, side):
        self.side = side
    def area(self):
        return self.side ** 2
    def describe(self):
        return f"area {self.area()}"
class Money:
    def __init__(self, cents):
        self.cents = cents
    def __add__(self, other):
        return Money(self.cents + other.cents)
    def __eq__(self, other):
        return self.cents == other.cents
