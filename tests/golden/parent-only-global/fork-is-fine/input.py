import multiprocessing as mp


def job(x):
    return x * scale


if __name__ == "__main__":
    scale = 2
    print(mp.Pool(1).map(job, [1]))
