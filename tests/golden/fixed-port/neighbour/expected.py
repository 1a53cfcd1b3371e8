import os
import socket

import torch.multiprocessing as mp

import utils


def train(rank, size):
    utils.setup(rank, size)


if __name__ == "__main__":
    if "MASTER_PORT" not in os.environ:
        with socket.socket() as sock:  # pick a free port for the ranks
            sock.bind(("", 0))
            os.environ["MASTER_PORT"] = str(sock.getsockname()[1])
    mp.spawn(train, args=(2,), nprocs=2)
