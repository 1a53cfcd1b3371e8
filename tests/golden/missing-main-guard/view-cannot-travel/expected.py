import multiprocessing as mp

view = memoryview(open("data.bin", "rb").read())


def byte(n):
    return view[n]


with mp.get_context("fork").Pool(2) as pool:
    print(pool.map(byte, [1, 2]))
