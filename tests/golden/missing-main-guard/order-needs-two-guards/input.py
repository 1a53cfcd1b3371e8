import multiprocessing as mp
import sys
import tempfile

sys.path.insert(0, tempfile.mkdtemp())

import pytest


def version(_):
    return pytest.__name__


print(mp.Pool(1).map(version, [0]))
