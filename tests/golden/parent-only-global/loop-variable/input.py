import multiprocessing as mp


def start(seed):
    print("seed", seed)


def job(x):
    return x * factor


if __name__ == "__main__":
    for factor in (2, 3):
        with mp.Pool(1, initializer=start, initargs=(7,)) as pool:
            print(pool.map(job, [1]))
