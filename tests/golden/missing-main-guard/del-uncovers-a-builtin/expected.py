import multiprocessing as mp

def abs(x):
    return "hidden"

del abs

def work(x):
    return abs(x)

if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
