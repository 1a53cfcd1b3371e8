import multiprocessing as mp
import sys
from functools import partial


def job(a, b=2):
    print(a * b * scale)


def run(target):
    p = mp.Process(target=partial(target, 3))
    p.start()
    p.join()


if __name__ == "__main__":
    scale = len(sys.argv) + 1
    run(job)
