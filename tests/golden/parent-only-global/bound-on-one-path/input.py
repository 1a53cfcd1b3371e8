import multiprocessing as mp
import sys


def job(x):
    return x if x < 5 else x * extra


if __name__ == "__main__":
    if len(sys.argv) > 1:
        extra = int(sys.argv[1])
    print(mp.Pool(1).map(job, [1]))
