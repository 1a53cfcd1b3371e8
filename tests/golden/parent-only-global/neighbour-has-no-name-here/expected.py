import multiprocessing as mp

from maths import configure, scaled
from spawnfix_support import inherit

if __name__ == "__main__":
    configure(7)
    inherit("maths.SCALE")  # new processes get these, as they are when each starts
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(scaled, [1, 2]))
