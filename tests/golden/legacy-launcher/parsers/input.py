import argparse

import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument('--local_rank',
                    default=-1,
                    type=int)
other = argparse.ArgumentParser()
other.add_argument('--local-rank', type=int, required=True)
args = parser.parse_args()
dist.init_process_group('gloo')
print(args.local_rank)
