import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


class Config:
    port = 29621


def setup(rank, config):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ.setdefault("MASTER_PORT", str(config.port))
    dist.init_process_group("gloo", rank=rank, world_size=2)


def train(rank, config):
    setup(rank, config)


if __name__ == "__main__":
    with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
        os.environ.setdefault("MASTER_PORT", str(sock.getsockname()[1]))
    mp.spawn(train, args=(Config,), nprocs=2)
