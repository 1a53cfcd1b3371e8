import multiprocessing as mp

if __name__ == "__main__":
    print("starting")
    mp.set_start_method("spawn", force=True)
    print(mp.Pool(1).map(abs, [-1]))
