import argparse

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, size, args, given):
    dist.init_process_group("gloo", "tcp://127.0.0.1:23456", rank=rank, world_size=size)
    url = f"tcp://localhost:{args.port}"
    dist.init_process_group("gloo", init_method=url, rank=rank, world_size=size)
    dist.init_process_group("gloo", init_method=args.url, rank=rank, world_size=size)
    dist.init_process_group("gloo", init_method=given, rank=rank, world_size=size)
    options = {"init_method": "tcp://localhost:23456", "rank": rank, "world_size": size}
    dist.init_process_group("gloo", **options)
    remote = dist.rpc.TensorPipeRpcBackendOptions()
    remote.init_method = "tcp://localhost:23457"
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
    mp.spawn(train, args=(args.ranks, args, "tcp://localhost:23456"), nprocs=args.ranks)
