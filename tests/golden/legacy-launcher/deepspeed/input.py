import argparse

import deepspeed
import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", type=int, default=-1)
dist.init_process_group("nccl")
deepspeed.initialize(args=parser.parse_args().local_rank)
