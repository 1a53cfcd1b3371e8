import multiprocessing as mp
import sys

if sys.platform.startswith("linux"):
    with mp.Pool(1) as pool:
        print(pool.map(abs, [-1]))
