import os

import torch.distributed as dist


def join(rank, size):
    os.environ["MASTER_PORT"] = "12355"
    dist.init_process_group("gloo", rank=rank, world_size=size)
