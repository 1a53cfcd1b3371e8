"""Run with python -m torch.distributed.launch train.py."""

import argparse
import os

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", "--local-rank", type=int, default=os.getenv("LOCAL_RANK"))
print(parser.parse_args().local_rank)
