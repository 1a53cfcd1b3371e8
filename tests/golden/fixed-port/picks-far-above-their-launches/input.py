import os

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank):
    dist.init_process_group("gloo", rank=rank, world_size=2)


os.environ["MASTER_ADDR"] = "localhost"
os.environ["MASTER_PORT"] = "12355"
print("first")
mp.start_processes(train, nprocs=2, start_method="fork")
os.environ["MASTER_PORT"] = "12356"
print("second")
mp.start_processes(train, nprocs=2, start_method="fork")
