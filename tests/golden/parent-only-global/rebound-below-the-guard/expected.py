import multiprocessing as mp

scale = 2


def work(x):
    return x * scale


def set_scale(value):
    global scale
    scale = value


if __name__ == "__main__":
    with mp.Pool(1, initializer=set_scale, initargs=(scale,)) as pool:
        print(pool.map(work, [1]))

scale = 3

if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
