import json
from functools import partial

from torch.utils.data import DataLoader, Dataset


class Photos(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return labels[index]


def set_labels(value, _worker_id=None):
    global labels
    labels = value


if __name__ == "__main__":
    labels = json.load(open("labels.json"))
    print(list(DataLoader(Photos(), num_workers=2, worker_init_fn=partial(set_labels, labels))))
