import torch.distributed as dist
import torch.distributed.rpc as rpc
import torch.multiprocessing as mp


def train(rank):
    backend = rpc.TensorPipeRpcBackendOptions()
    backend.init_method = "tcp://localhost:29501"
    if rank == 2:
        rpc.init_rpc("server", rank=rank, world_size=3, rpc_backend_options=backend)
    else:
        dist.init_process_group("gloo", init_method="tcp://localhost:29500", rank=rank, world_size=2)
        rpc.init_rpc(f"trainer{rank}", rank=rank, world_size=3, rpc_backend_options=backend)


if __name__ == "__main__":
    mp.spawn(train, nprocs=3)
