import argparse
import os

import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument('--local_rank', '--local-rank',
                    default=int(os.environ.get('LOCAL_RANK', -1)),
                    type=int)
other = argparse.ArgumentParser()
other.add_argument('--local-rank', '--local_rank', type=int, required='LOCAL_RANK' not in os.environ,
                   default=os.environ.get('LOCAL_RANK'))
args = parser.parse_args()
dist.init_process_group('gloo')
print(args.local_rank)
