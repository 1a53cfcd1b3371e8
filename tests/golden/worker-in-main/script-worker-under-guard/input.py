import multiprocessing as mp
import sys

if __name__ == "__main__":
    import math
    from dataclasses import dataclass

    POWER = 2
    offset = len(sys.argv)

    @dataclass
    class Point:
        x: int

    # The distance from the origin.
    def norm(point, power=POWER):
        return math.pow(point.x, power) + offset

    with mp.Pool(1) as pool:
        print(pool.map(norm, [Point(3)]))
