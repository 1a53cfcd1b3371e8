import argparse

import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", type=int, default=0)  # LOCAL_RANK, as in deepspeed
dist.init_process_group("gloo")
print(parser.parse_args().local_rank)
