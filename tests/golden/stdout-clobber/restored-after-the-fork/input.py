import sys
from multiprocessing import Pool


def main():
    shown = sys.stdout
    sys.stdout = None
    with Pool(2) as pool:
        pool.map(print, [4, 5])
    sys.stdout = shown


if __name__ == "__main__":
    main()
