from concurrent.futures import ProcessPoolExecutor


def add(a, b):
    return a + b


if __name__ == "__main__":
    pair = (1, 2)
    with ProcessPoolExecutor() as pool:
        pool.submit(add, 1, 2)
        pool.submit(add, 1, 2)
        pool.submit(add, *pair)
        pool.map(add, *zip(*[(1, 2), (3, 4)]), chunksize=2)
        pool.map(add, *zip(*((n, n) for n in range(3))))
