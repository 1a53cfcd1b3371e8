import multiprocessing as mp
import sys


def job(x):
    return x * scale + len(names)


if __name__ == "__main__":
    scale = 2
    names = ["a"]
    with mp.Pool(1) as pool:
        print(pool.map(job, [1]))
    scale = 3
    names.append(sys.argv[0])
    with mp.Pool(1) as pool:
        print(pool.map(job, [1]))
