import os

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "29625"
    dist.init_process_group("gloo", rank=rank, world_size=4)


if __name__ == "__main__":
    other = mp.Process(target=train, args=(1,))
    other.start()
    train(0)
    other.join()
