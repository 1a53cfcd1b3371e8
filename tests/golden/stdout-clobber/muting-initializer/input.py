import io
import sys
from multiprocessing import Pool


def mute():
    sys.stdout = None


if __name__ == "__main__":
    Pool(2, initializer=mute).map(print, [4, 5])
