import multiprocessing as mp
from collections import namedtuple
from enum import Enum

Row = namedtuple("Record", "key value")


def show(value):
    print(value)


# What a job may do.
Mode = Enum("Mode", ["READ", "WRITE"])


def with_constants():
    mp.Process(target=show, args=(Mode.READ,)).start()


def with_fields(fields):
    Shape = namedtuple("Shape", fields)
    mp.Process(target=show, args=(Shape(1, 2),)).start()


def under_another_name():
    mp.Process(target=show, args=(Row(1, 2),)).start()


def only_a_field():
    Pair = namedtuple("Pair", "left right")
    pair = Pair(1, 2)
    mp.Process(target=show, args=([pair.left, tuple(pair), pair._asdict()],)).start()


if __name__ == "__main__":
    with_constants()
    with_fields("width height")
    under_another_name()
    only_a_field()
