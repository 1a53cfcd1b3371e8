import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import torch.multiprocessing


def work(first, second, third=None):
    print(first, second, third)


def main(a, b):
    mp.Process(target=work, args=(a, b), daemon=True).start()
    mp.Process(
        target=work,
        args=(a, b),
        name="second",
    ).start()
    mp.Process(None, work, "third", args=(a, b)).start()
    mp.Process(target=work, args=(1, b)).start()
    mp.Process(target=partial(work, a, b, third=3)).start()
    torch.multiprocessing.spawn(work, args=(a,), nprocs=2)
    torch.multiprocessing.spawn(partial(work, a), nprocs=2)
    with mp.Pool(2, initializer=work, initargs=(a, b)) as pool:
        pool.apply_async(work, args=(a, b))
    with ProcessPoolExecutor() as executor:
        executor.submit(work, a, b, third=3)


if __name__ == "__main__":
    results = mp.Queue()
    mp.Process(target=work, args=(results, 1)).start()
    main(1, 2)
