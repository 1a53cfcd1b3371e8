"""Looks words up."""

import multiprocessing as mp

table = {1: "one", 2: "two"}


def look_up(key):
    return table[key]


if __name__ == "__main__":
    # Two workers are enough.
    with mp.Pool(2) as pool:
        words = pool.map(look_up, [1, 2])
    report = """Found:
%s"""
    print(report % words)
