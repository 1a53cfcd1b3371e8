import multiprocessing as mp
def work(x):
    return scale


def set_scale(value):
    global scale
    scale = value


if __name__ == "__main__":
    scale = 2
    with mp.Pool(1, initializer=set_scale, initargs=(scale,)) as pool:
        print(pool.map(work, [1]))
scale = 3
