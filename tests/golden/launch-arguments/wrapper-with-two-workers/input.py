import torch.multiprocessing as mp


def short(rank):
    pass


def long(rank, size):
    pass


def run(worker, args=()):
    mp.spawn(worker, args=args)


run(short)
run(long, (2,))
