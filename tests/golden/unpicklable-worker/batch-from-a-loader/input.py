from multiprocessing import Pool

from torch.utils.data import DataLoader


class Images:
    def __init__(self, transform):
        self.transform = transform

    def __getitem__(self, index):
        return self.transform(index)


def main():
    loader = DataLoader(Images(lambda index: index / 255), collate_fn=lambda rows: rows)
    with Pool() as pool:
        pool.map(print, loader)
        pool.apply(print, (next(iter(loader)),))
        for batch in loader:
            pool.apply(print, (batch,))
        for step, (images, labels) in enumerate(loader):
            pool.map(print, images)


main()
