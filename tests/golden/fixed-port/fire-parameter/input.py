import os

import fire
import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size):
    dist.init_process_group("gloo", rank=rank, world_size=size)


def main(port="12355"):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = port
    mp.spawn(train, args=(2,), nprocs=2)


if __name__ == "__main__":
    fire.Fire(main)
