import multiprocessing as mp
import sys
from collections import namedtuple

Pair = namedtuple("Pair", "a b")


class Base:
    def value(self):
        return 1


class Child(Base):
    pass


def job(pair):
    return pair.a + item.value()


def set_item(value):
    global item
    item = value


if __name__ == "__main__":
    item = Child()
    item.size = len(sys.argv)
    print(mp.Pool(1, initializer=set_item, initargs=(item,)).map(job, [Pair(1, 2)]))
