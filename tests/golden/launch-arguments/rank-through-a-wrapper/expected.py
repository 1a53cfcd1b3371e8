import torch.multiprocessing as mp


def train(rank, config):
    print(config)


def evaluate(split):
    print(split)


def launch(worker):
    mp.spawn(worker, args=({},))


if __name__ == "__main__":
    launch(train)
    mp.spawn(evaluate, args=("test",))
    mp.spawn(evaluate)
