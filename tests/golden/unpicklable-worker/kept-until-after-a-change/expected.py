from functools import partial
from multiprocessing import Pool, Process

from torch.utils.data import DataLoader


def in_a_list(pool_size):
    limit = 1
    steps = [lambda x: min(x, limit)]
    limit = 2
    Pool(pool_size).map(steps[0], [5])


def in_a_loader(rows):
    width = 1
    loader = DataLoader(rows, num_workers=1, collate_fn=lambda batch: batch[:width])
    width = 2
    return list(loader)


def started_in_time():
    word = "first"
    one = Process(target=print, args=(word,))
    one.start()
    word = "second"
    other = Process(target=print, args=(word,))
    other.start()
    one.join()


def collate(batch, width):
    return batch[:width]


def sent_in_each_turn(rows):
    for width in (1, 2):
        loader = DataLoader(rows, num_workers=1, collate_fn=partial(collate, width=width))
        print(list(loader))
    print(len(rows))
