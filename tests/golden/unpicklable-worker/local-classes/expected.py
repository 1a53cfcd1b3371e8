from torch.utils.data import DataLoader, Dataset


class Texts(Dataset):
    """One text a row."""

    def __init__(self, texts, tokenize):
        self.texts = texts
        self.tokenize = tokenize

    def __len__(self):
        return len(self.texts)

    def __getitem__(self, index):
        return self.tokenize(self.texts[index])


class Batch:
    def __init__(self, size=2, *, texts):
        super().__init__()
        self.texts = texts
        self.size = size

    def __call__(self, rows):
        return rows[: self.size] + [len(self.texts)]


def loaders(texts, tokenize):
    return DataLoader(Texts(texts=texts, tokenize=tokenize), num_workers=1, collate_fn=Batch(3, texts=texts))


if __name__ == "__main__":
    print(list(loaders(["a", "bc"], len)))
