import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor
def work(i):
    return i


if __name__ == "__main__":
    with ProcessPoolExecutor(1, mp_context=mp.get_context("spawn")) as pool:
        got = list(pool.map(work, range(3)))
