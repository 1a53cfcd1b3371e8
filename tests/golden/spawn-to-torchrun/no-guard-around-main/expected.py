import os
import sys


def main(size):
    def train(rank, size, label):
        print(rank, size, label)

    # Run with: torchrun --standalone --nproc_per_node=N train.py
    # the label goes into the log
    train(int(os.environ['LOCAL_RANK']), int(os.environ['WORLD_SIZE']), 'first')


if __name__ == '__main__':
    main(int(sys.argv[1]))
