import argparse
import os

import torch
import torch.distributed as dist


def train(rank, size, args, given):
    dist.init_process_group("gloo", "env://", rank=rank, world_size=size)
    url = "env://"
    dist.init_process_group("gloo", init_method=url, rank=rank, world_size=size)
    dist.init_process_group("gloo", init_method="env://", rank=rank, world_size=size)
    dist.init_process_group("gloo", init_method="env://", rank=rank, world_size=size)
    options = {"init_method": "env://", "rank": rank, "world_size": size}
    dist.init_process_group("gloo", **options)
    remote = dist.rpc.TensorPipeRpcBackendOptions()
    remote.init_method = "env://"
    dist.init_process_group("gloo", init_method=args.other_url, rank=rank, world_size=size)
    dist.init_process_group("gloo", init_method=f"file://{args.folder}/store", rank=rank, world_size=size)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--url", default="tcp://127.0.0.1:23456")
    parser.add_argument("--other-url", default="env://")
    parser.add_argument("--port")
    parser.add_argument("--folder")
    parser.add_argument("--ranks", type=int, default=3)
    args = parser.parse_args()
    # Run with: torchrun --standalone --nproc_per_node=3 train.py
    train(
        int(os.environ["LOCAL_RANK"]),
        int(os.environ["WORLD_SIZE"]),
        args,
        "tcp://localhost:23456",
    )
