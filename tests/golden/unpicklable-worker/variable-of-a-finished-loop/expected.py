import multiprocessing as mp
from functools import partial


def multiply_by_k(x, k):
    return x * k


def main():
    for k in range(2):
        print(k)
    with mp.Pool(2) as pool:
        return pool.map(partial(multiply_by_k, k=k), [1])


if __name__ == "__main__":
    main()
