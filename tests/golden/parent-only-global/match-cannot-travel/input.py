import multiprocessing as mp
import re


def group(number):
    return found.group(number)


if __name__ == "__main__":
    found = re.match("(a)(b)", "ab")
    with mp.Pool(1) as pool:
        print(pool.map(group, [1, 2]))
