import os
from os import environ

import torch
import torch.distributed as dist


SETTINGS = {"MASTER_PORT": "12355", "NCCL_DEBUG": "WARN"}


def settings():
    return {"MASTER_PORT": "12355", "NCCL_DEBUG": "WARN"}


def never_called():
    os.environ["MASTER_PORT"] = "1"


def train(rank, size):
    os.environ.setdefault("MASTER_ADDR", "localhost")
    os.environ.setdefault("MASTER_PORT", "12355")
    if "MASTER_ADDR" not in os.environ:
        os.environ["MASTER_ADDR"], os.environ["MASTER_PORT"] = "localhost:12355".split(":")
    os.environ["MASTER_PORT"], backend = os.environ.get("MASTER_PORT", "12355"), "gloo"
    if "RANK" not in os.environ:
        os.environ["RANK"] = os.environ["LOCAL_RANK"] = str(rank)
    port = os.environ["MASTER_PORT"] = os.environ.get("MASTER_PORT", "12355")
    if "MASTER_ADDR" not in os.environ:
        os.environ.update(MASTER_ADDR="localhost", MASTER_PORT=port)
    if "WORLD_SIZE" not in os.environ:
        os.environ.update(
            {
                "MASTER_ADDR": "localhost",
                "WORLD_SIZE": str(size),
            }
        )
    os.environ.update({"MASTER_PORT": os.environ.get("MASTER_PORT", port), "OMP_NUM_THREADS": "4"}, RANK=os.environ.get("RANK", str(rank)))
    os.environ.update({**SETTINGS, "MASTER_PORT": os.environ.get("MASTER_PORT", SETTINGS.get("MASTER_PORT"))})
    os.environ.update(**{**SETTINGS, "MASTER_PORT": os.environ.get("MASTER_PORT", SETTINGS.get("MASTER_PORT"))})
    os.environ.update({**settings(), "MASTER_PORT": os.environ["MASTER_PORT"]})
    environ.setdefault("MASTER_PORT", port)
    environ.setdefault("MASTER_PORT", port)
    if rank: environ.setdefault("MASTER_ADDR", "localhost"); environ.setdefault("MASTER_PORT", port)
    for name in ("RANK", "LOCAL_RANK"):
        environ.setdefault(name, str(rank))
    os.environ.setdefault("MASTER_PORT", port)
    os.environ["MASTER_PORT"] = os.getenv("MASTER_PORT", port)
    dist.init_process_group(backend)
    del os.environ["MASTER_PORT"]


if __name__ == "__main__":
    os.environ.setdefault("MASTER_ADDR", "127.0.0.1")
    os.environ |= {"MASTER_PORT": os.environ.get("MASTER_PORT", "12355")}
    # Run with: torchrun --standalone --nproc_per_node=2 train.py
    train(int(environ["LOCAL_RANK"]), int(environ["WORLD_SIZE"]))
