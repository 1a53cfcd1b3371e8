import multiprocessing as mp

if __name__ == "__main__":
    for method in ("fork", "spawn"):
        mp.set_start_method(method, force=True)
        print(mp.Pool(1).map(abs, [-1]))
