import torch.multiprocessing as mp


def worker(rank, queue):
    queue.put(rank)


if __name__ == "__main__":
    mp.set_start_method("spawn")
    queue = mp.Queue()
    mp.spawn(worker, args=(queue,), nprocs=2)
