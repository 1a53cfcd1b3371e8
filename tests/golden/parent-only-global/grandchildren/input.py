import multiprocessing as mp
import sys


def leaf():
    print(depth)


def branch():
    child = mp.Process(target=leaf)
    child.start()
    child.join()


if __name__ == "__main__":
    depth = len(sys.argv)
    child = mp.Process(target=branch)
    child.start()
    child.join()
