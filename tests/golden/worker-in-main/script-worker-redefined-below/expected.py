from multiprocessing import Pool
from spawnfix_support import inherit


def job(x):
    return x + 1


if __name__ == "__main__":
    inherit("job")  # new processes get these, as they are when each starts
    with Pool(1) as pool:
        first = pool.map(job, [10])


def job(x):
    return x * 2


if __name__ == "__main__":
    with Pool(1) as pool:
        second = pool.map(job, [10])
    open("value", "w").write(str(first + second))
