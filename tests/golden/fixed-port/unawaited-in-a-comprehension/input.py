import os

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "29623"
    dist.init_process_group("gloo", rank=rank, world_size=2)


if __name__ == "__main__":
    jobs = [mp.spawn(train, nprocs=2, join=False) for _ in range(2)]
