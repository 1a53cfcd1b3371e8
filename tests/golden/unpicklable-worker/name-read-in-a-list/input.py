import multiprocessing as mp


def make(n):
    def add(x):
        return x + n

    return add


if __name__ == "__main__":
    adders = [make(n) for n in range(2)]
    with mp.Pool(1) as pool:
        print([pool.apply(add, (3,)) for add in adders])
    print([add.__name__ for add in adders])
