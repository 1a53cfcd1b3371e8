import os
from os import environ

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


SETTINGS = {"MASTER_PORT": "12355", "NCCL_DEBUG": "WARN"}


def settings():
    return {"MASTER_PORT": "12355", "NCCL_DEBUG": "WARN"}


def never_called():
    os.environ["MASTER_PORT"] = "1"


def train(rank, size):
    os.environ["MASTER_ADDR"], os.environ["MASTER_PORT"] = "localhost", "12355"
    os.environ["MASTER_ADDR"], os.environ["MASTER_PORT"] = "localhost:12355".split(":")
    os.environ["MASTER_PORT"], backend = "12355", "gloo"
    os.environ["RANK"] = os.environ["LOCAL_RANK"] = str(rank)
    port = os.environ["MASTER_PORT"] = "12355"
    os.environ.update(MASTER_ADDR="localhost", MASTER_PORT=port)
    os.environ.update(
        {
            "MASTER_ADDR": "localhost",
            "WORLD_SIZE": str(size),
        }
    )
    os.environ.update({"MASTER_PORT": port, "OMP_NUM_THREADS": "4"}, RANK=str(rank))
    os.environ.update(SETTINGS)
    os.environ.update(**SETTINGS)
    os.environ.update(settings())
    os.putenv("MASTER_PORT", port)
    environ["MASTER_PORT"] = port
    if rank: environ["MASTER_ADDR"], environ["MASTER_PORT"] = "localhost", port
    for name in ("RANK", "LOCAL_RANK"):
        environ[name] = str(rank)
    os.environ.setdefault("MASTER_PORT", port)
    os.environ["MASTER_PORT"] = os.getenv("MASTER_PORT", port)
    dist.init_process_group(backend)
    del os.environ["MASTER_PORT"]


if __name__ == "__main__":
    os.environ["MASTER_ADDR"] = "127.0.0.1"
    os.environ |= {"MASTER_PORT": "12355"}
    mp.spawn(train, args=(2,), nprocs=2)
