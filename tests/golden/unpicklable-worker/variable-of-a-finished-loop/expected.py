import multiprocessing as mp
from functools import partial


def worker(x, k):
    return x * k


def main():
    for k in range(2):
        print(k)
    with mp.Pool(2) as pool:
        return pool.map(partial(worker, k=k), [1])


if __name__ == "__main__":
    main()
