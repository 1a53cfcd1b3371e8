import sys
from concurrent.futures import ProcessPoolExecutor


def job(x):
    return x * scale


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as pool:
        scale = len(sys.argv) + 1
        print(pool.submit(job, 2).result())
