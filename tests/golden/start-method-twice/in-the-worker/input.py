import torch.multiprocessing as mp


def worker(rank):
    mp.set_start_method("fork")
    print(rank)


if __name__ == "__main__":
    mp.spawn(worker, nprocs=1)
