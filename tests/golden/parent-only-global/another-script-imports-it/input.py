import multiprocessing as mp

settings = {"scale": 1}


def scaled(n):
    return n * settings["scale"]


if __name__ == "__main__":
    settings["scale"] = 10
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(scaled, [1, 2]))
