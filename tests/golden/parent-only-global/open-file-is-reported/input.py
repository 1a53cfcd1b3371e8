import multiprocessing as mp


def job(x):
    print(x, file=log, flush=True)


if __name__ == "__main__":
    with open("log.txt", "w") as log:
        mp.Pool(1).map(job, [1])
