import multiprocessing as mp
from spawnfix_support import inherit

SCALE = 3


def leaf():
    print(SCALE)


def branch():
    mp.Process(target=leaf).start()


if __name__ == "__main__":
    mp.Process(target=branch).start()
    SCALE = SCALE + 4
    inherit("SCALE")  # new processes get these, as they are when each starts
    mp.Process(target=branch).start()
