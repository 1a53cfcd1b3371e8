import torch
from torch.utils.data import DataLoader, TensorDataset


def show():
    print(rounds, total)


if __name__ == "__main__":
    data = TensorDataset(torch.load("rows.pt"))
    loader = DataLoader(data, num_workers=2)

    torch.manual_seed(0)

    total = 0
    rounds = 2
    for _ in range(rounds):
        for (row,) in loader:
            total += row.sum()

    show()
