import os

import torch
import torch.distributed as dist


def train(_):
    dist.init_process_group("gloo")
    print(os.environ["LOCAL_RANK"])


if __name__ == "__main__":
    # Run with: torchrun --standalone --nproc_per_node=4 train.py
    train(int(os.environ["LOCAL_RANK"]))
