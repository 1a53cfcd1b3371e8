import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size, port):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = str(port)
    dist.init_process_group("gloo", rank=rank, world_size=size)


def free_port():
    with socket.create_server(("", 0)) as sock:
        return sock.getsockname()[1]


if __name__ == "__main__":
    mp.spawn(train, args=(2, free_port()), nprocs=2)
