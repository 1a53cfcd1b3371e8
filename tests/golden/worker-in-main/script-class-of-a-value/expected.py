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


def init_worker(parent_item):
    global item
    item = parent_item


if __name__ == "__main__":
    item = Child()
    item.size = len(sys.argv)
    print(mp.Pool(1, initializer=init_worker, initargs=(item,)).map(job, [Pair(1, 2)]))
