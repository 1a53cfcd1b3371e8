# %%
import multiprocessing as mp
import os

offset = 0


# %%
def square(x):
    return x * x + offset


# %%
if __name__ == "__main__":
    offset = int(os.path.isdir("."))

    def cube(x):
        return x * square(x)

    with mp.Pool(2) as pool, open("out", "w") as out:
        print(pool.map(square, [1, 2]), pool.map(cube, [1, 2]), file=out)
