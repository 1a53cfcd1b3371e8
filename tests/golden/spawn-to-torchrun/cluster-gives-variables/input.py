import os

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def train(gpu, gpus, url):
    if url == "env://":
        print(os.environ["WORLD_SIZE"])
    rank = int(os.environ["RANK"]) * gpus + gpu
    dist.init_process_group("nccl", url, rank=rank, world_size=16)


if __name__ == "__main__":
    mp.spawn(train, args=(8, os.getenv("URL")), nprocs=8)
