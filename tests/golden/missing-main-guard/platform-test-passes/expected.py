import multiprocessing as mp
import sys

if __name__ == "__main__":
    if sys.platform != "win32":
        with mp.Pool(1) as pool:
            print(pool.map(abs, [-1]))
