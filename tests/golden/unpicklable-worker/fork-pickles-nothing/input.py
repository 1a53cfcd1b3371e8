import multiprocessing as mp

from torch.utils.data import DataLoader


def main(rows):
    mp.Process(target=lambda: print(rows)).start()
    mp.Pool(initializer=lambda: print(rows))
    DataLoader(rows, num_workers=2, collate_fn=lambda batch: batch)
