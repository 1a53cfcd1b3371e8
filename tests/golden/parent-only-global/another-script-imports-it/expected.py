import multiprocessing as mp

settings = {"scale": 1}


def scaled(n):
    return n * settings["scale"]


def set_settings(value):
    global settings
    settings = value


if __name__ == "__main__":
    settings["scale"] = 10
    with mp.get_context("spawn").Pool(2, initializer=set_settings, initargs=(settings,)) as pool:
        print(pool.map(scaled, [1, 2]))
