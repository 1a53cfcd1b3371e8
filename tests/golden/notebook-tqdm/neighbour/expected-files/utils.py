import multiprocessing

from tqdm.auto import tqdm
from tqdm import tqdm as text_tqdm  # widgets do not show from a worker


def job(n):
    return sum((text_tqdm if multiprocessing.parent_process() else tqdm)(range(n)))
