import argparse
import os

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", "--local-rank", type=int, default=int(os.environ.get("LOCAL_RANK", 0)))
torch.distributed.init_process_group("gloo")
torch.cuda.set_device(parser.parse_args().local_rank)
