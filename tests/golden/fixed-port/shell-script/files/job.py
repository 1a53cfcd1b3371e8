import os

import torch.distributed as dist

dist.init_process_group("gloo")
print(os.environ["LOCAL_RANK"])
