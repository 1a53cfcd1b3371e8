import multiprocessing as mp
try:
    import nothing_like_this
except ImportError:
    print("no extras")
    nothing_like_this = None

def double(x):
    return 2 * x

def add(i):
    return first[i] + (nothing_like_this or 1)

def set_first(value):
    global first
    first = value

if __name__ == "__main__":
    with mp.Pool(2) as pool:
        first = pool.map(double, range(3))

    with mp.Pool(2, initializer=set_first, initargs=(first,)) as pool:
        print(pool.map(add, range(3)))
