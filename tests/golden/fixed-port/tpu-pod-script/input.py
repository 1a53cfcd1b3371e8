import os

import torch.distributed as dist
import torch_xla


def train(index):
    os.environ["MASTER_PORT"] = "12355"
    dist.init_process_group("xla", init_method="xla://")


if __name__ == "__main__":
    torch_xla.launch(train)
