"""A notebook's functions and classes go by value, and behave as they do in the parent."""

import abc
import collections
import dataclasses
import enum
import functools
import statistics
import types
import typing
import xml.dom.minidom

from launching import context, in_each, in_executor, in_grandchild, in_pool
from spawnfix_support import inherit

inherit("examine", "mirror", "fail", "Task", "Point", "Packed", "Pair", "Size")

Item = typing.TypeVar("Item")
Metres = typing.NewType("Metres", int)
Pair = collections.namedtuple("Pair", "left right")


class Size(typing.NamedTuple):
    width: int
    height: int = 2

    def area(self):
        return self.width * self.height


@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    y: int = 0

    def is_wall(self):
        return self in WALLS


WALLS = {Point(1, 1)}


@dataclasses.dataclass
class Task(typing.Generic[Item]):
    name: str
    tags: list = dataclasses.field(default_factory=list)

    @functools.cached_property
    def title(self):
        return self.name.title()

    class Detail:
        pass


class Packed:
    __slots__ = ("__hidden", "number")

    def __init__(self, number):
        self.number = self.__hidden = number


class Colour(enum.Enum):
    RED = 1
    CRIMSON = RED
    BLUE = enum.auto()


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


class Coin(enum.Enum):
    PENNY = (1, "copper")

    def __init__(self, worth, metal):
        self.worth, self.metal = worth, metal


class Shape(abc.ABC):
    kinds: typing.ClassVar = {}

    def __init_subclass__(cls, key):
        Shape.kinds[key] = cls

    @abc.abstractmethod
    def corners(self): ...

    @property
    def sides(self):
        return self.corners()


class Square(Shape, key="square"):
    def corners(self):
        return 4


class Counted(type):
    def __new__(cls, name, bases, namespace):
        return super().__new__(cls, name, bases, {**namespace, "place": len(COUNTED)})

    def __init__(cls, *args):
        super().__init__(*args)
        COUNTED.append(cls)


COUNTED = []


class First(metaclass=Counted):
    pass


class RefusedError(Exception):
    pass


@functools.lru_cache(maxsize=7)
def fibonacci(number):
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


@functools.singledispatch
def describe(value):
    return "something"


@describe.register
def _(value: Point):
    return "a point"


def make_counter():
    count = 0

    def increase():
        nonlocal count
        count += 1

    return increase, lambda: count


increase, read_count = make_counter()
increase()
calls = 0


def note_call():
    global calls
    calls += 1


def examine(length: Metres = 1):
    assert Square().sides == 4
    assert Shape.kinds == {"square": Square}
    assert len(COUNTED) == 1 and COUNTED[0] is First and First.place == 0
    assert Counted("Second", (), {}).place == 1
    assert Point(1, 1).is_wall() and not Point(1).is_wall()
    assert dataclasses.asdict(dataclasses.replace(Task("a"), name="b")) == {"name": "b", "tags": []}
    assert dataclasses.fields(Point)[0].default is dataclasses.MISSING
    assert Task("a task").title == "A Task"
    assert Colour["CRIMSON"] is Colour.RED is Colour(1)
    assert list(Colour) == [Colour.RED, Colour.BLUE]
    assert Access.READ | Access.WRITE == 3
    assert Coin.PENNY.metal == "copper"
    assert (Size(3).area(), Pair(1, 2)._replace(left=0)) == (6, (0, 2))
    assert (fibonacci(30), fibonacci.cache_info().maxsize) == (832040, 7)
    assert (describe(Point(1)), describe(1)) == ("a point", "something")
    assert xml.dom.minidom.parseString("<a/>").firstChild.tagName == "a"
    increase()
    note_call()
    assert (read_count(), calls) == (2, 1)


describe(Point(1))
in_each(examine)


def mirror(*values):
    return (*values, Colour.BLUE, Task.Detail())


sent = (Point(1, 2), Task("a", [1]), Pair(1, 2), Size(1), Packed(5))
*returned, colour, detail = in_executor(mirror, *sent)
assert list(map(type, returned)) == list(map(type, sent))
assert (returned[:4], returned[4].number) == (list(sent[:4]), 5)
assert colour is Colour.BLUE and isinstance(detail, Task.Detail)


def fail():
    raise RefusedError


try:
    in_pool(fail)
except RefusedError as refused:
    assert "in fail" in str(refused.__cause__)
else:
    raise AssertionError("the child did not fail")


class Worker(context.Process):
    def __init__(self, results):
        super().__init__()
        self.results = results

    def run(self):
        self.results.put(Point(calls))


worker = Worker(context.Queue())
worker.start()
assert worker.results.get(timeout=30) == Point(0)
worker.join()


def mirror():
    assert calls == 9


calls = 9
in_grandchild(mirror)


@functools.wraps(statistics.mean)
def patched_mean(values):
    return "patched"


class Weights:
    zinc = 1
    iron = 2


def use_libraries():
    assert [name for name in vars(Weights) if not name.startswith("_")] == ["zinc", "iron"]
    assert statistics.mean([1]) == "patched"
    assert KINDS[0] is types.FunctionType


KINDS = (types.FunctionType,)
statistics.mean = patched_mean
inherit("use_libraries", "statistics.mean")
in_each(use_libraries)
print("all checked")
