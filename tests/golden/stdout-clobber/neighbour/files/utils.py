import sys


def job(n):
    sys.stdout = None
    print(n, flush=True)
