import multiprocessing as mp

cache = None

def work(x):
    global cache
    if cache is None:
        cache = x
    return cache

def init_worker(parent_cache):
    global cache
    cache = parent_cache

if __name__ == "__main__":
    print(work(4))
    with mp.Pool(1, initializer=init_worker, initargs=(cache,)) as pool:
        print(pool.map(work, [1]))
