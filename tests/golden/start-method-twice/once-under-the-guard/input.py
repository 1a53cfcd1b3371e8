import multiprocessing as mp
import sys

if __name__ == "__main__":
    if len(sys.argv) > 1:
        mp.set_start_method("forkserver")
    else:
        mp.set_start_method("spawn")
    lock = mp.Lock()
    print(mp.Pool(1).map(abs, [-1]))
