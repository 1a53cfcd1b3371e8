# %%
import multiprocessing as mp
from spawnfix_support import inherit


def label(x):
    return f"{__file__}: {x}"


# %%
inherit("label")  # new processes get these, as they are when each starts

if __name__ == "__main__":
    with mp.Pool(2) as pool:
        print(pool.map(label, [1, 2]))
