import multiprocessing as mp

settings = {"scale": 1}


def job(x):
    return math.floor(shift(x) * settings["scale"])


if __name__ == "__main__":
    import math

    print("starting")
    base = 2
    settings["scale"] = base * 5  # louder

    # Moves every input.
    def shift(x):
        return x + 0.5

    with mp.Pool(1) as pool:
        print(pool.map(job, [2]))
