import multiprocessing as mp

if __name__ == "__main__":
    print(mp.get_context("fork").Pool(1).map(abs, [-1]))
    mp.set_start_method("spawn")
