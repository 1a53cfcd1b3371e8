import os

import torch.distributed as dist
import torch.multiprocessing as mp


class Engine:
    def setup_cluster(self):
        os.environ["MASTER_PORT"] = "12355"

    def join(self, rank):
        os.environ["MASTER_ADDR"] = "localhost"
        dist.init_process_group("gloo", rank=rank, world_size=2)


def train(rank):
    Engine().join(rank)


if __name__ == "__main__":
    mp.spawn(train, nprocs=2)
