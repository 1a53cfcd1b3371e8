import multiprocessing as mp
C = {"a": 1}
def work(x):
    return C["a"]


def set_c(value):
    global C
    C = value


if __name__ == "__main__":
    with mp.Pool(1, initializer=set_c, initargs=(C,)) as pool:
        print(pool.map(work, [1]))
C["a"] = 2
if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
