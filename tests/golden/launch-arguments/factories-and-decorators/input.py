from functools import partial
from multiprocessing import Process

import torch.multiprocessing as mp
from hooks import without_rank


def work(n):
    pass


def make(n):
    return partial(work, n)


@without_rank
def train():
    pass


Process(target=make(1))
mp.spawn(train)
