import multiprocessing as mp
import os


def job(args):
    return os.path.basename(args)


if __name__ == "__main__":
    import os

    args = os.path.join("a", "b")
    print(mp.Pool(1).map(job, [args]))
