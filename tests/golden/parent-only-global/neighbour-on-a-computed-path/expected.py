import multiprocessing as mp
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[0]
sys.path.insert(0, str(ROOT / "lib" / "core"))
import maths


def set_maths_scale(value):
    maths.SCALE = value


if __name__ == "__main__":
    maths.configure(7)
    with mp.get_context("spawn").Pool(2, initializer=set_maths_scale, initargs=(maths.SCALE,)) as pool:
        print(pool.map(maths.scaled, [1, 2]))
