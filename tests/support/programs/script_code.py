"""The functions and classes that only a script's parent defines go by value, and mix with those that go by name."""

import dataclasses

from launching import in_each, in_executor, in_pool
from spawnfix_support import inherit

count = 0


class Base:
    def twice(self):
        return 2 * self.number


def increase():
    global count
    count += 1


def step(number):
    return "the first definition"


def call_step():
    return step(1)


def define():
    global late

    def late():
        return offset


if __name__ == "__main__":
    inherit("Result", "work", "step", "late", "check")
    offset = 5

    @dataclasses.dataclass
    class Result(Base):
        number: int

    def step(number):
        return number + offset

    def work(given):
        return Result(given.twice()), Base()

    def check():
        increase()
        assert (count, call_step(), late()) == (1, 6, 5)
        assert isinstance(Result(1), Base)

    define()
    in_each(check)
    for launch in (in_pool, in_executor):
        result, base = launch(work, Result(2))
        assert result == Result(4) and type(base) is Base
    print("all checked")
