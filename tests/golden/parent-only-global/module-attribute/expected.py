import multiprocessing as mp
import sys

import config
from config import scaled


def set_config_scale(value):
    config.scale = value


if __name__ == "__main__":
    config.scale = len(sys.argv) + 1
    config.unused = len(sys.argv)
    print(mp.Pool(1, initializer=set_config_scale, initargs=(config.scale,)).map(scaled, [1]))
