import multiprocessing as mp

def work(x):
    return neg(x)

def neg(x):
    return "mine"

from operator import *

if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
