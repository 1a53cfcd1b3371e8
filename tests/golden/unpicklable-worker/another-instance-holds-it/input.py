from torch.utils.data import DataLoader


class Rows:
    def __init__(self, convert):
        self.convert = convert


def main():
    print(Rows(lambda row: row))
    return DataLoader(Rows(int), num_workers=1)
