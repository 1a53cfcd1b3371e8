import multiprocessing as mp

SCALE = 3


def leaf():
    print(SCALE)


def branch():
    mp.Process(target=leaf).start()


mp.Process(target=branch).start()
SCALE = SCALE + 4
mp.Process(target=branch).start()
