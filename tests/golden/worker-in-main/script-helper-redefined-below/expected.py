import multiprocessing as mp
from spawnfix_support import inherit
def h(x):
    return 1
def work(x):
    return h(x)
if __name__ == "__main__":
    inherit("h")  # new processes get these, as they are when each starts
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
def h(x):
    return 2
if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
