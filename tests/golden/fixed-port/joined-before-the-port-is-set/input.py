import os
import sys

import torch.distributed as dist
import torch.multiprocessing as mp


class Plain:
    def setup(self, rank):
        pass


class Cluster:
    def setup(self, rank):
        os.environ["MASTER_PORT"] = "12355"
        dist.init_process_group("gloo", rank=rank, world_size=2)


def train(rank):
    os.environ["MASTER_ADDR"] = "localhost"
    dist.init_process_group("gloo", rank=rank, world_size=2)
    engine = Cluster() if "--cluster" in sys.argv else Plain()
    engine.setup(rank)


if __name__ == "__main__":
    mp.spawn(train, nprocs=2)
