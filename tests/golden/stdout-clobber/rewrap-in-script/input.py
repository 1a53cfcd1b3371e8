import io
import sys
from multiprocessing import Pool


def job(n):
    sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8")


if __name__ == "__main__":
    Pool(2).map(job, [4, 5])
