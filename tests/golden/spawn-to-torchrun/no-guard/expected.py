import os

import torch.distributed as dist


def train(rank, size):
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    size = int(os.environ["WORLD_SIZE"])
    # Run with: torchrun --standalone --nproc_per_node=2 train.py
    train(int(os.environ["LOCAL_RANK"]), size)
    print("done")
