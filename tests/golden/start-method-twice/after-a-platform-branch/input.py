import multiprocessing as mp
import sys

if __name__ == "__main__":
    if sys.platform == "darwin":
        mp.set_start_method("fork")
    mp.set_start_method("spawn")
