import torch.distributed as dist

from settings import PORT

dist.init_process_group("gloo", init_method=f"tcp://localhost:{PORT}", rank=2, world_size=3)
