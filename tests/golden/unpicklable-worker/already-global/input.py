import torch_xla.distributed.xla_multiprocessing as xmp


def train(fold):
    global worker

    def worker(index):
        print(fold)

    xmp.spawn(worker, start_method="fork")
