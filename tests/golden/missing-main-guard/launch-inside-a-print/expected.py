import multiprocessing as mp

if __name__ == "__main__":
    print(mp.get_context("spawn").Pool(2).map(abs, [-1]))
