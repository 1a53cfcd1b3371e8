import os

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def train(gpu, node):
    dist.init_process_group("nccl", rank=node * 8 + gpu, world_size=16)


if __name__ == "__main__":
    mp.spawn(train, args=(int(os.environ["NODE"]),), nprocs=8)
