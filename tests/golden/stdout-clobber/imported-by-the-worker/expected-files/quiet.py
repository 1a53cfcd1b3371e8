import os
import sys

sys.stdout = open(os.devnull, "w")


def double(n):
    return 2 * n
