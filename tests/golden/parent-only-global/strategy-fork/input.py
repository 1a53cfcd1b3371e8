import json
import multiprocessing as mp


def quote(item):
    return prices[item]


if __name__ == "__main__":
    prices = json.load(open("prices.json"))
    with mp.Pool(2) as pool:
        print(pool.map(quote, ["tea"]))
