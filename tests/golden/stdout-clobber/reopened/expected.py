import os
import io
import sys
from multiprocessing import Pool


def job(n):
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(line_buffering=True)
    sys.stderr = open(os.devnull, "w")


if __name__ == "__main__":
    Pool(2).map(job, [4, 5])
