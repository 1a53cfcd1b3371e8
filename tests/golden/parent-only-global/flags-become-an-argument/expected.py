import argparse

import torch.multiprocessing as mp


def worker(rank, size, args):
    print(rank, size, args.epochs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--epochs", type=int, default=3)
    args = parser.parse_args()
    mp.spawn(worker, args=(1, args), nprocs=1)
