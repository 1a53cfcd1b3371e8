import multiprocessing as mp
from functools import partial


def clashing(scale):
    def show(**options):
        print(options, scale)

    mp.Process(target=show, kwargs={"scale": 9}).start()


def report(scale, **options):
    print(options, scale)


def apart(scale):
    mp.Process(target=partial(report, scale=scale), kwargs={"size": 9}).start()


def unknown(scale, given):
    def log(**options):
        print(options, scale)

    mp.Process(target=log, kwargs=given).start()
