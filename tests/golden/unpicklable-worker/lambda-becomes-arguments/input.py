import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor

import torch.multiprocessing


def work(first, second, third=None):
    print(first, second, third)


def main(a, b):
    mp.Process(target=lambda: work(a, b), daemon=True).start()
    mp.Process(
        target=lambda: work(a, b),
        name="second",
    ).start()
    mp.Process(None, lambda: work(a, b), "third").start()
    mp.Process(target=lambda x: work(x, b), args=(1,)).start()
    mp.Process(target=lambda: work(a, b, third=3)).start()
    torch.multiprocessing.spawn(lambda rank: work(rank, a), nprocs=2)
    torch.multiprocessing.spawn(lambda rank: work(a, rank), nprocs=2)
    with mp.Pool(2, initializer=lambda: work(a, b)) as pool:
        pool.apply_async(lambda: work(a, b))
    with ProcessPoolExecutor() as executor:
        executor.submit(lambda: work(a, b, third=3))


if __name__ == "__main__":
    results = mp.Queue()
    mp.Process(target=lambda: work(results, 1)).start()
    main(1, 2)
