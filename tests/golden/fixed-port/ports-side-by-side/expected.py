import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size, port):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ.setdefault("MASTER_PORT", str(port))
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    for port in (12355, 12356):
        with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
            os.environ["MASTER_PORT"] = str(sock.getsockname()[1])
        mp.spawn(train, args=(2, port), nprocs=2, join=False)
