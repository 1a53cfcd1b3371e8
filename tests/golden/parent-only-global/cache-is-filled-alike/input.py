import multiprocessing as mp

table = None


def work(x):
    global table
    if table is None:
        table = list(range(9))
    return table[x]


if __name__ == "__main__":
    print(work(2))
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
