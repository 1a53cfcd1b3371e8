from dataclasses import dataclass

import torch.distributed as dist
import torch.multiprocessing as mp


@dataclass
class Config:
    host: str = "127.0.0.1"
    port: int = 29612


def percent(rank, c):
    dist.init_process_group("gloo", "tcp://%s:%d" % (c.host, c.port), rank=rank, world_size=2)


def braces(rank, c):
    dist.init_process_group("gloo", "tcp://{}:{}".format(c.host, 29612), rank=rank, world_size=2)


def plus(rank, c):
    dist.init_process_group("gloo", "tcp://" + c.host + ":" + str(c.port), rank=rank, world_size=2)


def ending(rank, c):
    dist.init_process_group("gloo", "tcp://%s:29612" % c.host, rank=rank, world_size=2)


if __name__ == "__main__":
    mp.spawn(percent, args=(Config(),), nprocs=2)
    mp.spawn(braces, args=(Config(),), nprocs=2)
    mp.spawn(plus, args=(Config(),), nprocs=2)
    mp.spawn(ending, args=(Config(),), nprocs=2)
