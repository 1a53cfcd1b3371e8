import os
import sys
from multiprocessing import Pool


def main():
    shown = sys.stdout
    sys.stdout = open(os.devnull, "w")
    with Pool(2) as pool:
        pool.map(print, [4, 5])
    sys.stdout = shown


if __name__ == "__main__":
    main()
