from functools import partial
from multiprocessing import Pool, Process

import torch.multiprocessing as mp


def train(rank, size, rate=1, *rest):
    pass


def scale(x, factor):
    pass


class Trainer:
    def fit(self, rank):
        pass

    def start(self):
        mp.spawn(self.fit)


mp.spawn(train, args=(2, 3, 4, 5), start_method="spawn")
mp.spawn(partial(train, size=2))
mp.spawn(Trainer().fit)
Process(target=Trainer.fit, args=(Trainer(), 0))
Process(target=scale, args=(1,), kwargs={"factor": 2})
Pool().map(partial(scale, factor=2), [1])
