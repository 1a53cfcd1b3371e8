import os

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def train(_):
    dist.init_process_group("gloo")
    print(os.environ["LOCAL_RANK"])


if __name__ == "__main__":
    mp.spawn(train, nprocs=4)
