import torch
import torch.multiprocessing as mp


def main():
    model = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    steps = 0

    def train(rank):
        nonlocal steps
        model(torch.ones(1)).sum().backward()
        optimizer.step()
        steps += 1

    mp.spawn(train, nprocs=2)


if __name__ == "__main__":
    main()
