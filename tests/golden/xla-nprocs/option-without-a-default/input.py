import argparse

import torch_xla.distributed.xla_multiprocessing as xmp


def train(index):
    print(index)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--num-cores", type=int)
    args = parser.parse_args()
    xmp.spawn(train, nprocs=args.num_cores)
