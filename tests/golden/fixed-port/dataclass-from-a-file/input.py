import json
from dataclasses import dataclass
import os

import torch.distributed as dist
import torch.multiprocessing as mp


@dataclass
class Config:
    port: int = 12355


config = Config(**json.load(open("config.json")))


def train(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = str(config.port)
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    mp.spawn(train, args=(2,), nprocs=2)
