import os
import socket

import torch.multiprocessing as mp

import utils


def train(rank, size):
    utils.setup(rank, size)


if __name__ == "__main__":
    with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
        os.environ.setdefault("MASTER_PORT", str(sock.getsockname()[1]))
    mp.spawn(train, args=(2,), nprocs=2)
