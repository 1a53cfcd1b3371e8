import multiprocessing


def count(values):
    lock = multiprocessing.Lock()

    def show(value):
        with lock:
            print(value)

    with multiprocessing.Pool(2) as pool:
        pool.map(show, values)


count([1])
