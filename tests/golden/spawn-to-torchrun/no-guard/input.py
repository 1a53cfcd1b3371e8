import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size):
    dist.init_process_group("gloo", rank=rank, world_size=size)


size = 2
mp.spawn(train, args=(size,), nprocs=size)
print("done")
