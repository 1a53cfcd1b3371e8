import os

import torch.distributed as dist
import torch.distributed.rpc as rpc
import torch.multiprocessing as mp


def train(rank, size):
    os.environ["MASTER_ADDR"] = "localhost"
    os.environ["MASTER_PORT"] = "12355"
    dist.init_process_group("gloo", rank=rank, world_size=size)
    options = rpc.TensorPipeRpcBackendOptions(init_method="tcp://localhost:12356")
    rpc.init_rpc(f"rank{rank}", rank=rank, world_size=size, rpc_backend_options=options)


if __name__ == "__main__":
    mp.spawn(train, args=(2,), nprocs=2)
