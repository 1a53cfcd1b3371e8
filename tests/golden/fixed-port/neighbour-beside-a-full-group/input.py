import os

import torch.distributed as dist
import torch.multiprocessing as mp

PORT = 29640


def learn(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = str(PORT)
    dist.init_process_group("gloo", rank=rank, world_size=size + 1)


if __name__ == "__main__":
    size = os.cpu_count()
    print(f"meeting on {PORT}")
    os.system(f"fuser -k {PORT}/tcp")
    mp.spawn(learn, args=(size - 1,), nprocs=size)
