from concurrent.futures import ProcessPoolExecutor

scale = 2


def times(x):
    return x * scale


with ProcessPoolExecutor(1) as pool:
    print(pool.submit(times, 1).result())
scale = 5
with ProcessPoolExecutor(1) as pool:
    print(pool.submit(times, 1).result())
