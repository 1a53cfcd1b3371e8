import argparse
import os

import torch.distributed as dist
import torch.multiprocessing as mp


def train(gpu, args):
    rank, size = args.nr * args.gpus + gpu, args.size
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "12355"
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    args = argparse.ArgumentParser().parse_args()
    mp.spawn(train, args=(args,), nprocs=args.gpus)
