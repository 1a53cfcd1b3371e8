import multiprocessing as mp

def work(x):
    return combine(x, 6)

from operator import mul as combine

if __name__ == "__main__":
    from operator import sub as combine
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
