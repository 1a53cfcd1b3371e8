import torch.distributed as dist


def join(rank, size, url="tcp://localhost:23456"):
    dist.init_process_group("gloo", url, rank=rank, world_size=size)
