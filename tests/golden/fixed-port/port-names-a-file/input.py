import os

import torch.distributed as dist
import torch.multiprocessing as mp

PORT = 29640


def learn(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = str(PORT)
    dist.init_process_group("gloo", rank=rank, world_size=size)
    log = f"{PORT}-{rank}.log"
    open(log, "w").close()


if __name__ == "__main__":
    mp.spawn(learn, args=(2,), nprocs=2)
