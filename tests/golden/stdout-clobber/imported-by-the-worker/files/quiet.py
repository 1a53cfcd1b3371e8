import sys

sys.stdout = None


def double(n):
    return 2 * n
