import multiprocessing as mp
from collections import defaultdict


def count(word):
    counts = defaultdict(int)
    counts[word] += 1
    return word, counts


def count_plainly(word):
    counts = defaultdict(lambda: 1)
    return dict(counts)


if __name__ == "__main__":
    with mp.Pool(1) as pool:
        pool.map(count, ["a"])
        pool.map(count_plainly, ["a"])
