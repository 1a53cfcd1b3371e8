import multiprocessing as mp
if __name__ == "__main__":
    while True:
        mp.set_start_method("spawn")
        break
