import multiprocessing as mp
def h(x):
    return 1
def work(x):
    return h(x)
if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
def h(x):
    return 2
if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
