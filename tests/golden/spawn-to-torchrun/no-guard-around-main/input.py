import sys

from torch.multiprocessing import start_processes


def main(size):
    def train(rank, size, label):
        print(rank, size, label)

    start_processes(
        train,
        args=(size, 'first'),  # the label goes into the log
        nprocs=size,
        start_method='fork',
    )


main(int(sys.argv[1]))
