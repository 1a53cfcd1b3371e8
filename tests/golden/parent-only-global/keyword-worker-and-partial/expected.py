import multiprocessing as mp
import sys
from functools import partial
from spawnfix_support import inherit


def job(a, b=2):
    print(a * b * scale)


def run(target):
    p = mp.Process(target=partial(target, 3))
    p.start()
    p.join()


if __name__ == "__main__":
    scale = len(sys.argv) + 1
    inherit("scale")  # new processes get these, as they are when each starts
    run(job)
