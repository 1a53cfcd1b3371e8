import multiprocessing as mp

def work(x):
    return neg(x)

if __name__ == "__main__":
    def neg(x):
        return "mine"
    from operator import *
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
