# %%
import multiprocessing as mp
import os
import sys

offset = 0


# %%
sys.modules.pop("square_workers", None)  # pick up edits to square_workers.py
from square_workers import set_offset, square


# %%
if __name__ == "__main__":
    offset = int(os.path.isdir("."))

    from square_workers import cube

    with mp.Pool(2, initializer=set_offset, initargs=(offset,)) as pool, open("out", "w") as out:
        print(pool.map(square, [1, 2]), pool.map(cube, [1, 2]), file=out)
