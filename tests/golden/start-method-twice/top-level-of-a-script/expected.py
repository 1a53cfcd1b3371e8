import multiprocessing as mp

mp.set_start_method("spawn", force=True)

if __name__ == "__main__":
    print(mp.Pool(1).map(abs, [-1]))
