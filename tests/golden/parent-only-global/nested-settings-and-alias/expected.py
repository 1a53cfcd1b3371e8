import multiprocessing as mp
import os

config = {"train": {"rate": 1}}
train = config["train"]
total = 0


def job(x):
    global total
    total += x
    return total * train["rate"]


def configure():
    global total
    total = 5
    config["train"]["rate"] = len(os.listdir(os.sep)) > 0 and 3


def init_worker(parent_total, parent_train):
    global total, train
    total = parent_total
    train = parent_train


if __name__ == "__main__":
    configure()
    with mp.Pool(1, initializer=init_worker, initargs=(total, train)) as pool:
        print(pool.map(job, [1, 2]))
