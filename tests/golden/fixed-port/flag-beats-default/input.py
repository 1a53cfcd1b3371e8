import sys
import os

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size, port="12355"):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = port
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    mp.spawn(train, args=(2, sys.argv[1]), nprocs=2)
