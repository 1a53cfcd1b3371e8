import multiprocessing as mp
import sys
import tempfile

if __name__ == "__main__":
    sys.path.insert(0, tempfile.mkdtemp())

import pytest


def version(_):
    return pytest.__name__


if __name__ == "__main__":
    print(mp.Pool(1).map(version, [0]))
