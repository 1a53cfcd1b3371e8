from concurrent.futures import ProcessPoolExecutor

scale = 2


def times(x):
    return x * scale


def init_worker(parent_scale):
    global scale
    scale = parent_scale


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as pool:
        print(pool.submit(times, 1).result())
    scale = 5
    with ProcessPoolExecutor(1, initializer=init_worker, initargs=(scale,)) as pool:
        print(pool.submit(times, 1).result())
