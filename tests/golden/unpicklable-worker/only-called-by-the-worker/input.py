from multiprocessing import Pool

square = lambda x: x * x


def work(x):
    def inner():
        return square(x)

    return inner()


Pool().map(work, [1])
