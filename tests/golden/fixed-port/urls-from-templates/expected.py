import os
import socket
from dataclasses import dataclass

import torch.distributed as dist
import torch.multiprocessing as mp


@dataclass
class Config:
    host: str = "127.0.0.1"
    port: int = 29612


def percent(rank, c):
    dist.init_process_group("gloo", "tcp://%s:%d" % (c.host, int(os.environ.get("MASTER_PORT", c.port))), rank=rank, world_size=2)


def braces(rank, c):
    dist.init_process_group("gloo", "tcp://{}:{}".format(c.host, os.environ.get("MASTER_PORT", 29612)), rank=rank, world_size=2)


def plus(rank, c):
    dist.init_process_group("gloo", "tcp://" + c.host + ":" + os.environ.get("MASTER_PORT", str(c.port)), rank=rank, world_size=2)


def ending(rank, c):
    dist.init_process_group("gloo", "tcp://%s:" % c.host + os.environ.get("MASTER_PORT", "29612"), rank=rank, world_size=2)


def free_port():
    with socket.create_server(("", 0)) as sock:
        return sock.getsockname()[1]


if __name__ == "__main__":
    os.environ.setdefault("MASTER_PORT", str(free_port()))
    mp.spawn(percent, args=(Config(),), nprocs=2)
    mp.spawn(braces, args=(Config(),), nprocs=2)
    mp.spawn(plus, args=(Config(),), nprocs=2)
    mp.spawn(ending, args=(Config(),), nprocs=2)
