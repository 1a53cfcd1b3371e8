import multiprocessing as mp
role = 1
def work(x):
    return role
if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
if __name__ != "__main__":
    role = 1 + 0
