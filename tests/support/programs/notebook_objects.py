"""Objects arrive as they lie in memory, also where pickle would rebuild them otherwise."""

import collections
import dataclasses
import sys

from launching import in_each
from spawnfix_support import inherit

inherit("containers", "made_otherwise", "circles", "chains")


class Recent(collections.OrderedDict):
    def __init__(self, room=2):
        super().__init__()
        self.room = room

    def __setitem__(self, key, value):
        super().__setitem__(key, value)
        if len(self) > self.room:
            self.popitem(last=False)


class Words(collections.Counter):
    pass


class Tree(collections.defaultdict):
    def __init__(self):
        super().__init__(Tree)


class Doubling(list):
    def append(self, item):
        super().append(2 * item)

    def extend(self, items):
        for item in items:
            self.append(item)


class Window(collections.deque):
    def __init__(self, size):
        super().__init__(maxlen=size)


class Tags(set):
    def __init__(self, owner, *tags):
        super().__init__(tags)
        self.owner = owner


recent = Recent(5)
recent.update(a=1, b=2, c=3, d=4)
recent.move_to_end("a")
words = Words("abb")
words.language = "en"
tree = Tree()
tree["a"]["b"]["c"] = 1
doubling, window, tags = Doubling([1]), Window(2), Tags("me", "x")
window.extend([1, 2, 3])
numbers = collections.defaultdict()
numbers.default_factory = numbers.__len__
first = numbers["first"]


def containers():
    assert list(recent) == ["b", "c", "d", "a"]
    assert (words.most_common(1), words.language) == ([("b", 2)], "en")
    assert (tree["a"]["b"]["c"], type(tree["new"])) == (1, Tree)
    assert doubling == [1]
    assert (list(window), window.maxlen) == ([2, 3], 2)
    assert (tags, tags.owner) == ({"x"}, "me")
    assert (numbers["first"], numbers["second"]) == (0, 1)


in_each(containers)


class RowError(ValueError):
    def __init__(self, row, reason):
        super().__init__(f"{row}: {reason}")
        self.row = row


class LostError(OSError):
    pass


class Vector(tuple):
    def __new__(cls, x, y):
        return super().__new__(cls, (x, y))


class Shouted(str):
    def __new__(cls, text):
        return super().__new__(cls, text + "!")


class Named:
    def __new__(cls, name):
        made = super().__new__(cls)
        made.name = name
        return made


class Sealed:
    __slots__ = ("__own", "size", "unset")

    def __init__(self):
        object.__setattr__(self, "size", 3)
        object.__setattr__(self, "_Sealed__own", 4)

    def __setattr__(self, name, value):
        raise AttributeError(name)

    def own(self):
        return self.__own


@dataclasses.dataclass
class Row:
    cells: list
    number: int


error, lost = RowError(1, "empty"), LostError(2, "gone")
vector, shouted, named, sealed, row = Vector(1, 2), Shouted("hey"), Named("a"), Sealed(), Row([], 1)


def made_otherwise():
    assert (str(error), error.row) == ("1: empty", 1)
    assert (str(lost), lost.errno) == ("[Errno 2] gone", 2)
    assert (vector, type(vector), shouted, named.name) == ((1, 2), Vector, "hey!", "a")
    assert (sealed.size, sealed.own(), hasattr(sealed, "unset")) == (3, 4, False)
    assert list(vars(row)) == ["cells", "number"]


in_each(made_otherwise)


class Node:
    def __init__(self, name):
        self.links = set()
        self.name = name

    def __hash__(self):
        return hash(self.name)

    def __eq__(self, other):
        return self.name == other.name


ring = [Node(number) for number in range(2 * sys.getrecursionlimit())]
for number, node in enumerate(ring):
    node.links.update([ring[number - 1], ring[(number + 1) % len(ring)]])


def circles():
    assert all(ring[number - 1] in node.links and len(node.links) == 2 for number, node in enumerate(ring))


in_each(circles)

head = None
for number in range(3000):
    head = Row([head], number)


def chains():
    seen, link = [], head
    while link:
        seen.append(link.number)
        (link,) = link.cells
    assert seen == list(reversed(range(3000)))


in_each(chains)
print("all checked")
