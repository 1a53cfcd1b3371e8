import os

import torch.distributed as dist
import torch.multiprocessing as mp

PORT = 29640


def learn(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = str(PORT)
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    print(f"join at localhost:{PORT}")
    mp.spawn(learn, args=(int(os.environ["MEMBERS"]),), nprocs=2)
