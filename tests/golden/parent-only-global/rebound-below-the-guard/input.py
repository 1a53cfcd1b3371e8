import multiprocessing as mp

scale = 2


def work(x):
    return x * scale


if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))

scale = 3

if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
