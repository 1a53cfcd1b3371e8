import os

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def join(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "12355"  # any free one
    dist.init_process_group("nccl", rank=rank, world_size=size)


def train(rank, size, epochs):
    join(rank, size)
    torch.cuda.set_device(rank)


if __name__ == "__main__":
    import argparse

    parser = argparse.ArgumentParser()
    parser.add_argument("epochs", type=int)
    args = parser.parse_args()
    if args.epochs < 1:
        parser.error("too few epochs")
    torch.manual_seed(0)
    gpus = torch.cuda.device_count()
    assert gpus > 1
    print("training on", gpus)
    mp.spawn(train, args=(gpus, args.epochs), nprocs=gpus, join=True)
    print("done")
