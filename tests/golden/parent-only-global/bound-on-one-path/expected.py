import multiprocessing as mp
import sys
from spawnfix_support import inherit


def job(x):
    return x if x < 5 else x * extra


if __name__ == "__main__":
    if len(sys.argv) > 1:
        extra = int(sys.argv[1])
    inherit("extra")  # new processes get these, as they are when each starts
    print(mp.Pool(1).map(job, [1]))
