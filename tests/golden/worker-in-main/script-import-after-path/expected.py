import multiprocessing as mp
import os

os.environ["MODE"] = "fast"
import pytest


def job(x):
    return pytest.__name__


if __name__ == "__main__":
    print(mp.Pool(1).map(job, [1]))
