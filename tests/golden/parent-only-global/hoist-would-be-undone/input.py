import multiprocessing as mp
def work(x):
    return scale
if __name__ == "__main__":
    scale = 2
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
scale = 3
