import os

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ.setdefault("MASTER_PORT", "12355")
    dist.init_process_group("gloo", rank=rank, world_size=size)


def warm_up(rank):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "29640"
    dist.init_process_group("gloo", rank=rank, world_size=2)


if __name__ == "__main__":
    mp.spawn(warm_up, nprocs=2)
    mp.spawn(train, args=(4,), nprocs=2)
