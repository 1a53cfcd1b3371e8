import multiprocessing as mp

def abs(x):
    return "hidden"

del abs

def work(x):
    return abs(x)

with mp.Pool(1) as pool:
    print(pool.map(work, [1]))
