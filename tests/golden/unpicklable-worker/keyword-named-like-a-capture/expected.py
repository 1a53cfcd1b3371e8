import multiprocessing as mp
from functools import partial


def show(scale, /, **options):
    print(options, scale)


def clashing(scale):
    mp.Process(target=partial(show, scale), kwargs={"scale": 9}).start()


def report(scale, **options):
    print(options, scale)


def apart(scale):
    mp.Process(target=partial(report, scale=scale), kwargs={"size": 9}).start()


def log(scale, /, **options):
    print(options, scale)


def unknown(scale, given):
    mp.Process(target=partial(log, scale), kwargs=given).start()
