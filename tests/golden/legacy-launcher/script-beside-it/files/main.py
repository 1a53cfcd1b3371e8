import argparse
import os

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", type=int, default=0)
torch.distributed.init_process_group("gloo")
torch.cuda.set_device(parser.parse_args().local_rank)
