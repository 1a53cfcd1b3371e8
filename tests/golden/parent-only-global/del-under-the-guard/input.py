import multiprocessing as mp
def abs(x):
    return "mine"
def work(x):
    return abs(x)
if __name__ == "__main__":
    del abs
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
