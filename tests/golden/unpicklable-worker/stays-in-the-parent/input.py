import multiprocessing as mp

from torch.utils.data import DataLoader


def main(rows):
    pool = mp.Pool()
    pool.apply_async(abs, (1,), callback=lambda result: print(result))
    pool.map(abs, map(lambda row: row[0], rows))
    pool.map(len, sorted(rows, key=lambda row: row[0]))
    DataLoader(rows, num_workers=0, collate_fn=lambda batch: batch)
