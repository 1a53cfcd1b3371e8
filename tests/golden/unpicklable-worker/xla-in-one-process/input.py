import torch_xla.distributed.xla_multiprocessing as xmp


def train(fold):
    xmp.spawn(lambda index: print(fold), nprocs=1)
