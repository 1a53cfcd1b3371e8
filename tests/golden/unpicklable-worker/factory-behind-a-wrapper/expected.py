import functools
from multiprocessing import Process


def report(value: int, prefix, convert) -> None:
    print(prefix, convert(value))


def make_reporter(prefix, convert):
    return functools.partial(report, prefix=prefix, convert=convert)


def run(function):
    process = Process(target=function, args=(2,))
    process.start()
    process.join()


def call_rjust(value, width):
    return str(value).rjust(width)


if __name__ == "__main__":
    width = 3
    run(make_reporter("got", functools.partial(call_rjust, width=width)))
