import torch.multiprocessing as mp


def worker(rank):
    mp.set_start_method("fork", force=True)
    print(rank)


if __name__ == "__main__":
    mp.spawn(worker, nprocs=1)
