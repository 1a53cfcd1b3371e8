import os
import sys


def job(n):
    sys.stdout = open(os.devnull, "w")
    print(n, flush=True)
