import time
from multiprocessing import Pool


def timed(label):
    def decorate(function):
        def wrapper(*args):
            began = time.time()
            return label, function(*args), time.time() - began

        return wrapper

    return decorate


@timed("square")
def square(x):
    return x * x


if __name__ == "__main__":
    with Pool() as pool:
        print(pool.map(square, [1, 2]))
