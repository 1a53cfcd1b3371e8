import torch.multiprocessing as mp
import torch_xla.distributed.xla_multiprocessing as xmp
from torch.utils.data import DistributedSampler


def train(index):
    DistributedSampler(range(64), num_replicas=2, rank=index // 4)


if __name__ == "__main__":
    mp.spawn(train, nprocs=8)
    xmp.spawn(train)
