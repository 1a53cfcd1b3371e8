import sys

from torch.utils.data import DataLoader

workers = 4 if sys.platform == "linux" else 0
for batch in DataLoader(range(2), num_workers=workers):
    print(batch)
