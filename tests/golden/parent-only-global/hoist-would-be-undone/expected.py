import multiprocessing as mp
def work(x):
    return scale


def init_worker(parent_scale):
    global scale
    scale = parent_scale


if __name__ == "__main__":
    scale = 2
    with mp.Pool(1, initializer=init_worker, initargs=(scale,)) as pool:
        print(pool.map(work, [1]))
scale = 3
