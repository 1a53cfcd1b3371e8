from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Pool, Process

import torch.multiprocessing as mp
from accelerate import notebook_launcher


def save(path, mode='w'):
    open(path, mode).close()


def train():
    return 0


def ranked(rank, size):
    pass


Process(target=save('a', mode='a'), daemon=True)
Pool().apply_async(save('b'))
ProcessPoolExecutor().submit(save('c', mode='a'))
notebook_launcher(train(), num_processes=2)
mp.spawn(ranked(2), nprocs=2)
mp.spawn(ranked(0, 2), nprocs=2)
Process(train)
