import os
import io
import sys
from multiprocessing import Pool


def job(n):
    sys.stdout = os.fdopen(sys.stdout.fileno(), "w", 0)
    sys.stderr = open(os.devnull)


if __name__ == "__main__":
    Pool(2).map(job, [4, 5])
