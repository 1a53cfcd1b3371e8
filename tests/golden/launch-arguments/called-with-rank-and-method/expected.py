import torch.multiprocessing as mp


def train(rank, size):
    print(rank, size)


class Job:
    def run(self, rank, steps):
        print(steps)


if __name__ == "__main__":
    mp.spawn(train, nprocs=2, args=(2,))
    mp.spawn(Job().run, args=(5,), nprocs=2)
