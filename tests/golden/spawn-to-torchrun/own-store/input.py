import os

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size):
    store = dist.TCPStore("localhost", 23456, size, rank == 0)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size)


if __name__ == "__main__":
    mp.spawn(train, args=(2,), nprocs=2)
