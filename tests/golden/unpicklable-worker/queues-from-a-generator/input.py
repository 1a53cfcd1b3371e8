import multiprocessing as mp


class Pipeline:
    def __init__(self):
        self.first, *self.others = [mp.Lock() for _ in range(3)]


def main():
    jobs, results = (mp.Queue() for _ in range(2))
    mp.Process(target=print, args=(jobs,)).start()
    with mp.Pool() as pool:
        pool.apply(print, (results,))
        pool.apply(print, (Pipeline().first,))
