import multiprocessing as mp

JOBS = {}


def register(function):
    JOBS[function.__name__] = function

    def wrapper(x):
        return function(x)

    return wrapper


@register
def square(x):
    return x * x


class Runner:
    def __work(self):
        print("working")

    def start(self):
        mp.Process(target=self.__work).start()


if __name__ == "__main__":
    Runner().start()
    with mp.Pool(1) as pool:
        print(pool.map(JOBS["square"], [1, 2]))
