import torch_xla
import torch_xla.core.xla_model as xm
from torch_xla.distributed.xla_multiprocessing import spawn as launch


def train(index):
    print(index)


if __name__ == "__main__":
    launch(train, nprocs=None)
    launch(train, nprocs=None)
