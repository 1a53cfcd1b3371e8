import multiprocessing as mp
C = {"a": 1}
def work(x):
    return C["a"]


def init_worker(parent_c):
    global C
    C = parent_c


if __name__ == "__main__":
    with mp.Pool(1, initializer=init_worker, initargs=(C,)) as pool:
        print(pool.map(work, [1]))
C["a"] = 2
if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
