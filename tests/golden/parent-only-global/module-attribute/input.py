import multiprocessing as mp
import sys

import config
from config import scaled

if __name__ == "__main__":
    config.scale = len(sys.argv) + 1
    config.unused = len(sys.argv)
    print(mp.Pool(1).map(scaled, [1]))
