import torch
from torch.utils.data import DataLoader, Dataset

torch.manual_seed(0)
noise = torch.rand(4)


class Numbers(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return noise[index] + index


loader = DataLoader(Numbers(), batch_size=2, num_workers=1)


def train(batches):
    for step, batch in enumerate(batches):
        print(step, batch)


train(loader)
