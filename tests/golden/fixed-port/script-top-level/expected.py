import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp

os.environ["MASTER_ADDR"] = "localhost"


def train(rank, size):
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
        os.environ.setdefault("MASTER_PORT", str(sock.getsockname()[1]))
    mp.spawn(train, args=(2,), nprocs=2)
