import multiprocessing
from argparse import Namespace

import torch.multiprocessing as mp


def train(rank, config):
    print(rank, config)


def show(item):
    print(item)


def main(unknown):
    options = Namespace()
    mp.spawn(train, args=(options), nprocs=2)
    mp.spawn(train, options)
    mp.spawn(train, args=(unknown))
    rows = (1, 2, 3)
    multiprocessing.Process(target=show, args=(rows))
    for i in range(2):
        multiprocessing.Process(target=print, args=(i))
    pool = multiprocessing.Pool(initializer=show, initargs=("ready"))
    pool.apply_async(show, (3))
