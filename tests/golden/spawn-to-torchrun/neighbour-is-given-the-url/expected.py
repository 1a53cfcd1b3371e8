import os

from groups import join


def train(rank, size):
    join(rank, size, "env://")


if __name__ == "__main__":
    # Run with: torchrun --standalone --nproc_per_node=2 train.py
    train(int(os.environ["LOCAL_RANK"]), int(os.environ["WORLD_SIZE"]))
