import json
from multiprocessing import Pool

OFFSET = 10


def weigh(index):
    return weights[index] + OFFSET


def set_weights(value):
    global weights
    weights = value


if __name__ == "__main__":
    with open("weights.json", "w") as out:
        json.dump([1, 2, 3], out)
    print("loading")
    weights = json.load(open("weights.json"))

    results = []
    with Pool(2, initializer=set_weights, initargs=(weights,)) as pool:
        results += pool.map(weigh, range(3))
    print(results)
