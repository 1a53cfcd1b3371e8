import os
import socket

import torch.distributed as dist
import torch.multiprocessing as mp


def learn(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ.setdefault("MASTER_PORT", "29640")
    dist.init_process_group("gloo", rank=rank, world_size=size)


if __name__ == "__main__":
    size = os.cpu_count()
    with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
        os.environ.setdefault("MASTER_PORT", str(sock.getsockname()[1]))
    for rank in range(1, size):
        mp.Process(target=learn, args=(rank, size)).start()
    learn(0, size)
