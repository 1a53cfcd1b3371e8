import math
import multiprocessing as mp
import sys
from dataclasses import dataclass

POWER = 2


@dataclass
class Point:
    x: int


# The distance from the origin.
def norm(point, power=POWER):
    return math.pow(point.x, power) + offset


def set_offset(value):
    global offset
    offset = value


if __name__ == "__main__":
    offset = len(sys.argv)

    with mp.Pool(1, initializer=set_offset, initargs=(offset,)) as pool:
        print(pool.map(norm, [Point(3)]))
