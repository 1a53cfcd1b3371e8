import multiprocessing as mp
import sys
from collections import namedtuple

if __name__ == "__main__":
    Pair = namedtuple("Pair", "a b")

    class Base:
        def value(self):
            return 1

    class Child(Base):
        pass

    def job(pair):
        return pair.a + item.value()

    item = Child()
    item.size = len(sys.argv)
    print(mp.Pool(1).map(job, [Pair(1, 2)]))
