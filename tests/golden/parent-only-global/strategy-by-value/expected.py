import json
import multiprocessing as mp
from spawnfix_support import inherit


def quote(item):
    return prices[item]


if __name__ == "__main__":
    prices = json.load(open("prices.json"))
    inherit("prices")  # new processes get these, as they are when each starts
    with mp.Pool(2) as pool:
        print(pool.map(quote, ["tea"]))
