import multiprocessing as mp
import sys

import config
from config import scaled


def init_worker(parent_config_scale):
    config.scale = parent_config_scale


if __name__ == "__main__":
    config.scale = len(sys.argv) + 1
    config.unused = len(sys.argv)
    print(mp.Pool(1, initializer=init_worker, initargs=(config.scale,)).map(scaled, [1]))
