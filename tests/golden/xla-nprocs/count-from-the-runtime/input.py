import torch_xla
import torch_xla.core.xla_model as xm
from torch_xla.distributed.xla_multiprocessing import spawn as launch


def train(index):
    print(index)


if __name__ == "__main__":
    launch(train, nprocs=len(xm.get_xla_supported_devices()))
    launch(train, nprocs=torch_xla.device_count())
