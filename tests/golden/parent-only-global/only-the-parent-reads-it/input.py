import sys

from torch.utils.data import DataLoader, Dataset


class Numbers(Dataset):
    def __init__(self):
        self.size = size

    def describe(self):
        return f"{size} numbers"

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return index


if __name__ == "__main__":
    size = len(sys.argv) + 1
    numbers = Numbers()
    print(numbers.describe(), list(DataLoader(numbers, num_workers=1)))
