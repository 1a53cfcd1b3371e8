import json
from multiprocessing import Pool

with open("weights.json", "w") as out:
    json.dump([1, 2, 3], out)
print("loading")
weights = json.load(open("weights.json"))
OFFSET = 10


def weigh(index):
    return weights[index] + OFFSET


results = []
with Pool(2) as pool:
    results += pool.map(weigh, range(3))
print(results)
