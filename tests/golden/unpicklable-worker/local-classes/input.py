from torch.utils.data import DataLoader, Dataset


def loaders(texts, tokenize):
    class Texts(Dataset):
        """One text a row."""

        def __len__(self):
            return len(texts)

        def __getitem__(self, index):
            return tokenize(texts[index])

    class Batch:
        def __init__(self, size=2):
            super().__init__()
            self.size = size

        def __call__(self, rows):
            return rows[: self.size] + [len(texts)]

    return DataLoader(Texts(), num_workers=1, collate_fn=Batch(3))


if __name__ == "__main__":
    print(list(loaders(["a", "bc"], len)))
