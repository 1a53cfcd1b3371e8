import multiprocessing as mp
if __name__ == "__main__":
    for i in range(3):
        if i == 0:
            mp.set_start_method("spawn")
