import multiprocessing as mp

import maths


def set_maths_scale(value):
    maths.SCALE = value


if __name__ == "__main__":
    maths.configure(7)
    with mp.get_context("spawn").Pool(2, initializer=set_maths_scale, initargs=(maths.SCALE,)) as pool:
        print(pool.map(maths.scaled, [1, 2]))
