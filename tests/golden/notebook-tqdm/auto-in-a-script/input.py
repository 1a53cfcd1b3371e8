from multiprocessing import Pool

from tqdm.auto import tqdm


def job(n):
    return sum(tqdm(range(n)))


if __name__ == "__main__":
    Pool(2).map(job, [4, 5])
