import multiprocessing as mp
import sys


class Config:
    rate = 1
    depth = 2


def rate(_):
    return Config.rate


def set_config_rate(value):
    Config.rate = value


if __name__ == "__main__":
    Config.rate = len(sys.argv) + 6
    Config.depth = len(sys.argv)
    print(mp.Pool(1, initializer=set_config_rate, initargs=(Config.rate,)).map(rate, [0]))
