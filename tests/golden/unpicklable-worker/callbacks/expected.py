import asyncio
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Pool


def key(row):
    return row[0]


def main(rows):
    def done(result):
        print(result)

    with Pool() as pool:
        pool.apply_async(abs, (1,), {}, done, lambda error: print(error))
        pool.map_async(abs, rows, callback=done, error_callback=lambda error: print(error))
        pool.starmap_async(pow, [(1, 2)], 1, done)
    with ProcessPoolExecutor() as executor:
        executor.submit(abs, 1).add_done_callback(lambda future: done(future.result()))
        asyncio.get_event_loop().run_in_executor(executor, abs, 1).add_done_callback(done)
        executor.submit(sorted, rows, key=key)
