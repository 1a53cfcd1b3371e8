import torch.multiprocessing as mp


def worker(rank, queue):
    queue.put(rank)


if __name__ == "__main__":
    queue = mp.get_context("spawn").Queue()
    mp.spawn(worker, args=(queue,), nprocs=2)
