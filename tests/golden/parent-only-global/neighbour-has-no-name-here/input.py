import multiprocessing as mp

from maths import configure, scaled

if __name__ == "__main__":
    configure(7)
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(scaled, [1, 2]))
