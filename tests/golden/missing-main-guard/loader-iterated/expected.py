from functools import partial

import torch
from torch.utils.data import DataLoader, Dataset

torch.manual_seed(0)


class Numbers(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return noise[index] + index


def train(batches):
    for step, batch in enumerate(batches):
        print(step, batch)


def set_noise(value, _worker_id=None):
    global noise
    noise = value


if __name__ == "__main__":
    noise = torch.rand(4)

    loader = DataLoader(Numbers(), batch_size=2, num_workers=1, worker_init_fn=partial(set_noise, noise))

    train(loader)
