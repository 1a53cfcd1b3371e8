import torch.distributed as dist

dist.init_process_group("gloo", init_method="tcp://localhost:29640", rank=2, world_size=3)
