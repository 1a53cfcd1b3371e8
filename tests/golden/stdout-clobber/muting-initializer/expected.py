import io
import os
import sys
from multiprocessing import Pool


def mute():
    sys.stdout = open(os.devnull, "w")


if __name__ == "__main__":
    Pool(2, initializer=mute).map(print, [4, 5])
