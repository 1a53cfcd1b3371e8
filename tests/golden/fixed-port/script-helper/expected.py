import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


def setup(rank, size, port=12355):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ.setdefault("MASTER_PORT", str(port))  # any will do
    dist.init_process_group("gloo", rank=rank, world_size=size)


def train(rank, size):
    setup(rank, size)


if __name__ == "__main__":
    with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
        os.environ.setdefault("MASTER_PORT", str(sock.getsockname()[1]))
    mp.spawn(train, args=(2,), nprocs=2)
