from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Process

from torch.utils.data import DataLoader

loader = DataLoader(range(4), num_workers=1)
child = Process(target=print, args=(len(loader),))
pool = ProcessPoolExecutor(1)

if __name__ == "__main__":
    child.start()
    child.join()
    print(list(loader), pool.submit(abs, -1).result())
