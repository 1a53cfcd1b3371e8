import multiprocessing as mp

from tools import maths

if __name__ == "__main__":
    maths.configure(7)
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(maths.scaled, [1, 2]))
