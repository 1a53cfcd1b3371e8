import os

import torch.distributed as dist
import torch.multiprocessing as mp


def learn(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "29640"
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    ranks = mp.spawn(learn, args=(int(os.environ["MEMBERS"]),), nprocs=2, join=False)
    dist.init_process_group("gloo", init_method="tcp://localhost:29640", rank=2, world_size=3)
    ranks.join()
