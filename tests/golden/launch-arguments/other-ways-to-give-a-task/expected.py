from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Pool


def add(a, b):
    return a + b


async def main(loop, row):
    with ProcessPoolExecutor() as executor:
        await loop.run_in_executor(executor, add, 1, 2)
        await loop.run_in_executor(executor, add, 1)
        await loop.run_in_executor(executor, add, 1, 2)
    with Pool() as pool:
        pool.starmap(add, [(1, 2), (3, 4)])
        pool.starmap(add, zip("ab", "cd", "ef"))
        pool.imap(add, enumerate("ab"))
        pool.apply(
            lambda x: x,  # (a comment)
            row,
        )
