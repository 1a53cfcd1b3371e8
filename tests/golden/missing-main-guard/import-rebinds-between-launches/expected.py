import multiprocessing as mp
from operator import mul as combine
from spawnfix_support import inherit
def work(x):
    return combine(x, 6)


if __name__ == "__main__":
    if True:
        with mp.Pool(1) as pool:
            print(pool.map(work, [1]))
    from operator import sub as combine
    inherit("combine")  # new processes get these, as they are when each starts
    if True:
        with mp.Pool(1) as pool:
            print(pool.map(work, [1]))
