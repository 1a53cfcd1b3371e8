import os
import random

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank):
    torch.manual_seed(0)  # the same seed in each rank
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = str(random.randint(20000, 30000))
    dist.init_process_group("gloo", rank=rank, world_size=2)


if __name__ == "__main__":
    mp.spawn(train, nprocs=2)
