# %%
import multiprocessing as mp


def label(x):
    return f"{__file__}: {x}"


# %%
if __name__ == "__main__":
    with mp.Pool(2) as pool:
        print(pool.map(label, [1, 2]))
