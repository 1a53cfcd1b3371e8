"""The globals of a notebook's functions arrive as a fork would leave them."""

import os
import random
import sys
import types
from os import environ
from random import random as draw

import settings
from launching import context, in_each, in_grandchild, in_pool, in_process
from settings import TABLE
from spawnfix_support import inherit

inherit("look", "same", "share", "sample", "tidy", "surroundings")


class Forwarder:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)


class Strict(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__


class Lenient(dict):
    __getattr__ = dict.get


class Mirror(dict):
    def __init__(self, **items):
        super().__init__(items)
        self.__dict__ = self


class Scratch:
    def __del__(self, open=open, getpid=os.getpid):
        if getpid() != self.owner:
            open("destroyed", "w").close()


def scratch():
    made = Scratch()
    made.owner = os.getpid()
    return made


rows = [1, 2]
holder = types.SimpleNamespace(rows=rows)
forwarder = Forwarder(rows)
strict, lenient, mirror = Strict(a=1), Lenient(a=2), Mirror(a=3)
keys = {"a": 1}.keys()
TABLE["key"] = "value"


def look():
    assert rows == [1, 2]
    assert holder.rows is rows is forwarder.inner
    assert forwarder.index(2) == 1
    assert (strict.a, lenient.a, lenient.b, mirror.a) == (1, 2, None, 3)
    mirror.b = 4
    assert mirror["b"] == 4
    assert list(keys) == ["a"]
    assert settings.TABLE is TABLE
    assert TABLE == {"key": "value"}
    assert environ is os.environ
    rows.append("the child's own")


in_each(look)
assert rows == [1, 2]


def same(argument):
    assert argument is rows
    assert rows == [1, 2, 3]


rows.append(3)
in_grandchild(same, rows)

queue, lock, total, cells = context.Queue(), context.Lock(), context.Value("i", 0), context.Array("d", 2)
near, far = context.Pipe()


def share():
    assert not lock.acquire(block=False)
    total.value += 1
    cells[1] += 0.5
    queue.put("queued")
    far.send("piped")


with lock:
    in_grandchild(share)
    in_pool(share)
assert (total.value, cells[1], queue.get(timeout=30), near.recv()) == (2, 1.0, "queued", "piped")


def sample():
    return draw()


# A forked child seeds the standard library's generator anew.
random.seed(1)
assert in_pool(sample) != draw()

kept = scratch()


def tidy(argument):
    assert kept.owner == argument.owner


in_grandchild(tidy, scratch())
in_process(lambda: kept)


def surroundings():
    import reader

    return os.getcwd(), reader.COLOUR, os.environ.get("OMP_NUM_THREADS")


os.environ["COLOUR"] = "green"
del os.environ["OMP_NUM_THREADS"]
sys.path.append(os.getcwd())
os.mkdir("elsewhere")
os.chdir("elsewhere")
assert in_pool(surroundings) == (os.getcwd(), "green", None)
print("all checked")
