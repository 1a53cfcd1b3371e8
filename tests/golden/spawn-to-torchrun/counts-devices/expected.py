import os

import torch
import torch.distributed as dist


def join(rank, size):
    os.environ.setdefault("MASTER_ADDR", "localhost")
    os.environ.setdefault("MASTER_PORT", "12355")  # any free one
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
    gpus = int(os.environ["WORLD_SIZE"])
    assert gpus > 1
    print("training on", gpus)
    # Run with: torchrun --standalone --nproc_per_node=gpu train.py
    train(int(os.environ["LOCAL_RANK"]), gpus, args.epochs)
    print("done")
