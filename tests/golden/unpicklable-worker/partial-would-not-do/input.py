from multiprocessing import Pool


def run(function):
    print(function.__name__)
    Pool().map(function, [1])


def named(n):
    run(lambda x: x + n)


def optional():
    try:
        import numpy
    except ImportError:
        numpy = None
    Pool().map(lambda x: numpy and numpy.sqrt(x), [1])
