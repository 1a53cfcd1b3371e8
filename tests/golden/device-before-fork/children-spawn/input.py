import torch
import torch.multiprocessing as mp


def train(rank):
    torch.zeros(1).cuda(rank)


if __name__ == "__main__":
    print(torch.cuda.get_device_name(0))
    mp.spawn(train, nprocs=2)
