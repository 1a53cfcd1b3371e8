import multiprocessing as mp

def work(x):
    global cache
    if cache is None:
        cache = x
    return cache

cache = None

if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
