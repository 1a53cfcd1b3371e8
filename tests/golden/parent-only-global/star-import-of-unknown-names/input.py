import multiprocessing as mp
def work(x):
    return dedent(" a")
if __name__ == "__main__":
    from textwrap import *
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
