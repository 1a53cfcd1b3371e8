import functools
from multiprocessing import Process


def make_reporter(prefix, convert):
    def report(value: int) -> None:
        print(prefix, convert(value))

    return report


def run(function):
    process = Process(target=function, args=(2,))
    process.start()
    process.join()


if __name__ == "__main__":
    width = 3
    run(make_reporter("got", lambda value: str(value).rjust(width)))
