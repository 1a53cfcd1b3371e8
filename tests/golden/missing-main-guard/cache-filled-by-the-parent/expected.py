import multiprocessing as mp

cache = None

def work(x):
    global cache
    if cache is None:
        cache = x
    return cache

def set_cache(value):
    global cache
    cache = value

if __name__ == "__main__":
    print(work(4))
    with mp.Pool(1, initializer=set_cache, initargs=(cache,)) as pool:
        print(pool.map(work, [1]))
