import os

import torch.distributed as dist
import torch.multiprocessing as mp


def learn(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "29640"
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    ranks = mp.spawn(learn, args=(2,), nprocs=2, join=False)
    store = dist.TCPStore("localhost", 29640)
    ranks.join()
