import torch.distributed as dist

dist.init_process_group("gloo", rank=2, world_size=3)
