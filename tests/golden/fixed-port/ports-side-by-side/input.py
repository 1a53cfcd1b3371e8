import os

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size, port):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = str(port)
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    for port in (12355, 12356):
        mp.spawn(train, args=(2, port), nprocs=2, join=False)
