import json
import multiprocessing as mp


def quote(item):
    return prices[item]


def set_prices(value):
    global prices
    prices = value


if __name__ == "__main__":
    prices = json.load(open("prices.json"))
    with mp.Pool(2, initializer=set_prices, initargs=(prices,)) as pool:
        print(pool.map(quote, ["tea"]))
