import multiprocessing as mp

def work(x):
    return floor(x)

if __name__ == "__main__":
    from math import *
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
