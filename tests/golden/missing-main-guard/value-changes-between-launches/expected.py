from concurrent.futures import ProcessPoolExecutor

scale = 2


def times(x):
    return x * scale


def set_scale(value):
    global scale
    scale = value


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as pool:
        print(pool.submit(times, 1).result())
    scale = 5
    with ProcessPoolExecutor(1, initializer=set_scale, initargs=(scale,)) as pool:
        print(pool.submit(times, 1).result())
