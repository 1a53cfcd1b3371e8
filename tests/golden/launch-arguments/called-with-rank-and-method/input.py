import torch.multiprocessing as mp


def train(rank, size):
    print(rank, size)


class Job:
    def run(self, steps):
        print(steps)


if __name__ == "__main__":
    mp.spawn(train(0, 2), nprocs=2)
    mp.spawn(Job().run, args=(5,), nprocs=2)
