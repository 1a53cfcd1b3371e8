import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ.setdefault("MASTER_PORT", "12355")
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
        os.environ.setdefault("MASTER_PORT", str(sock.getsockname()[1]))
    first = mp.Process(target=train, args=(0, 2))
    second = mp.Process(target=train, args=(1, 2))
    first.start()
    second.start()
