import os

import torch.distributed as dist
import torch.multiprocessing as mp


def learn(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "29640"
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    mp.spawn(learn, args=(int(os.environ["MEMBERS"]),), nprocs=2)
