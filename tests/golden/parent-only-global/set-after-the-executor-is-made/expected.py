import sys
from concurrent.futures import ProcessPoolExecutor
from spawnfix_support import inherit


def job(x):
    return x * scale


if __name__ == "__main__":
    inherit("scale")  # new processes get these, as they are when each starts
    with ProcessPoolExecutor(1) as pool:
        scale = len(sys.argv) + 1
        print(pool.submit(job, 2).result())
