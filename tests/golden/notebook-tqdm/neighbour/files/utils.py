from tqdm.auto import tqdm


def job(n):
    return sum(tqdm(range(n)))
