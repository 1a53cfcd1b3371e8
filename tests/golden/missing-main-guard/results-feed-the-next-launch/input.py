import multiprocessing as mp
try:
    import nothing_like_this
except ImportError:
    print("no extras")
    nothing_like_this = None

def double(x):
    return 2 * x

with mp.Pool(2) as pool:
    first = pool.map(double, range(3))

def add(i):
    return first[i] + (nothing_like_this or 1)

with mp.Pool(2) as pool:
    print(pool.map(add, range(3)))
