import os
import random
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ.setdefault("MASTER_PORT", str(random.randint(20000, 30000)))
    dist.init_process_group("gloo", rank=rank, world_size=2)


if __name__ == "__main__":
    with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
        os.environ["MASTER_PORT"] = str(sock.getsockname()[1])
    mp.spawn(train, nprocs=2)
