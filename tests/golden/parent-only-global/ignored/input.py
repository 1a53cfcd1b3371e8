import multiprocessing as mp

mode = "child"


def job(_):
    return mode


if __name__ == "__main__":
    mode = "parent"  # spawnfix: ignore[parent-only-global]
    print(mp.Pool(1).map(job, [0]))
