import multiprocessing as mp

scale = 2


def work(x):
    return x * scale


def init_worker(parent_scale):
    global scale
    scale = parent_scale


if __name__ == "__main__":
    with mp.Pool(1, initializer=init_worker, initargs=(scale,)) as pool:
        print(pool.map(work, [1]))

scale = 3

if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
