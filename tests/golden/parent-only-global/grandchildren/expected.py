import multiprocessing as mp
import sys
from spawnfix_support import inherit


def leaf():
    print(depth)


def branch():
    child = mp.Process(target=leaf)
    child.start()
    child.join()


if __name__ == "__main__":
    depth = len(sys.argv)
    inherit("depth")  # new processes get these, as they are when each starts
    child = mp.Process(target=branch)
    child.start()
    child.join()
