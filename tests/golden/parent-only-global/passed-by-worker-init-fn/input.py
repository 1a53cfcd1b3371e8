import json

from torch.utils.data import DataLoader, Dataset


class Photos(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return labels[index]


if __name__ == "__main__":
    labels = json.load(open("labels.json"))
    print(list(DataLoader(Photos(), num_workers=2)))
