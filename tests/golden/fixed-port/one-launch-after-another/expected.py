import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ.setdefault("MASTER_PORT", "29623")
    dist.init_process_group("gloo", rank=rank, world_size=2)


def free_port():
    with socket.create_server(("", 0)) as sock:
        return sock.getsockname()[1]


if __name__ == "__main__":
    os.environ.setdefault("MASTER_PORT", str(free_port()))
    mp.spawn(train, nprocs=2)
    mp.spawn(train, nprocs=2)
