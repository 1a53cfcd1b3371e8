import argparse
import os

import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", "--local-rank", type=int,
                    default=int(os.environ.get("LOCAL_RANK", 0)))  # LOCAL_RANK, as in deepspeed
dist.init_process_group("gloo")
print(parser.parse_args().local_rank)
