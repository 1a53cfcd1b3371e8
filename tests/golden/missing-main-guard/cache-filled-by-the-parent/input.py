import multiprocessing as mp

cache = None

def work(x):
    global cache
    if cache is None:
        cache = x
    return cache

print(work(4))
with mp.Pool(1) as pool:
    print(pool.map(work, [1]))
