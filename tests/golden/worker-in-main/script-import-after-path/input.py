import multiprocessing as mp
import os

if __name__ == "__main__":
    os.environ["MODE"] = "fast"
    import pytest

    def job(x):
        return pytest.__name__

    print(mp.Pool(1).map(job, [1]))
