import sys
from multiprocessing import Process


def set_up_others(rank):
    sys.stdout = None
    print("rank", rank, file=sys.__stderr__)


def set_up_all(rank):
    if rank < 0:
        raise ValueError(rank)
    sys.stderr = None
    print("rank", rank)


def work(rank):
    set_up_all(rank)
    if rank == 0:
        return
    set_up_others(rank)


if __name__ == "__main__":
    for rank in range(2):
        Process(target=work, args=(rank,)).start()
