import multiprocessing


def count(values):
    lock = multiprocessing.Lock()

    global show  # pickle finds it by name
    def show(value):
        with lock:
            print(value)

    with multiprocessing.Pool(2) as pool:
        pool.map(show, values)


count([1])
