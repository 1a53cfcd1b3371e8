import torch.multiprocessing as mp

import prepare


def worker(rank, queue):
    queue.put(rank)


if __name__ == "__main__":
    queue = mp.Queue()
    mp.spawn(worker, args=(queue,), nprocs=2)
