import torch_xla.distributed.xla_multiprocessing as xmp


def launch(train, count):
    options = {}
    if count == 1:
        options["nprocs"] = count
    xmp.spawn(train, **options)
