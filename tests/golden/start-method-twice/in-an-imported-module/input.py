import multiprocessing as mp

import prepare

if __name__ == "__main__":
    mp.set_start_method("spawn")
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(abs, [1, 2]))
