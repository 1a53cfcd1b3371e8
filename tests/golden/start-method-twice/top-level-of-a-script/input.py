import multiprocessing as mp

mp.set_start_method("spawn")

if __name__ == "__main__":
    print(mp.Pool(1).map(abs, [-1]))
