import multiprocessing as mp
import json
from spawnfix_support import inherit


def known(n):
    return n in keys


if __name__ == "__main__":
    keys = json.load(open("table.json")).keys()
    inherit("keys")  # new processes get these, as they are when each starts
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(known, [1, 2]))
