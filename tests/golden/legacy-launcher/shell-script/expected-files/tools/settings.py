import argparse
import os


def read():
    parser = argparse.ArgumentParser()
    parser.add_argument('--local_rank', '--local-rank', type=int,
                        default=int(os.environ.get('LOCAL_RANK', -1)))
    return parser.parse_args()
