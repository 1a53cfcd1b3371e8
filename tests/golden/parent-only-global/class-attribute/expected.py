import multiprocessing as mp
import sys


class Config:
    rate = 1
    depth = 2


def rate(_):
    return Config.rate


def init_worker(parent_config_rate):
    Config.rate = parent_config_rate


if __name__ == "__main__":
    Config.rate = len(sys.argv) + 6
    Config.depth = len(sys.argv)
    print(mp.Pool(1, initializer=init_worker, initargs=(Config.rate,)).map(rate, [0]))
