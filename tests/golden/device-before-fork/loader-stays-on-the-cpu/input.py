import torch
from torch.utils.data import DataLoader, Dataset

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Rows(Dataset):
    def __getitem__(self, index):
        return torch.ones(2)


model = torch.nn.Linear(2, 2).to(device)
for batch in DataLoader(Rows(), num_workers=2):
    model(batch.to(device))
