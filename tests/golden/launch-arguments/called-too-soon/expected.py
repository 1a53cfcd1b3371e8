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


Process(target=save, daemon=True, args=('a',), kwargs={'mode': 'a'})
Pool().apply_async(save, args=('b',))
ProcessPoolExecutor().submit(save, 'c', mode='a')
notebook_launcher(train, num_processes=2)
mp.spawn(ranked, nprocs=2, args=(2,))
mp.spawn(ranked, nprocs=2, args=(2,))
Process(target=train)
