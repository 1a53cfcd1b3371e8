import multiprocessing as mp

settings = {"scale": 1}


def scaled(n):
    return n * settings["scale"]


def init_worker(parent_settings):
    global settings
    settings = parent_settings


if __name__ == "__main__":
    settings["scale"] = 10
    with mp.get_context("spawn").Pool(2, initializer=init_worker, initargs=(settings,)) as pool:
        print(pool.map(scaled, [1, 2]))
