import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank):
    dist.init_process_group("gloo", rank=rank, world_size=2)


os.environ["MASTER_ADDR"] = "localhost"


def free_port():
    with socket.create_server(("", 0)) as sock:
        return sock.getsockname()[1]


os.environ["MASTER_PORT"] = str(free_port())
print("first")
mp.start_processes(train, nprocs=2, start_method="fork")
os.environ["MASTER_PORT"] = str(free_port())
print("second")
mp.start_processes(train, nprocs=2, start_method="fork")
