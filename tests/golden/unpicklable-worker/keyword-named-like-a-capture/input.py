import multiprocessing as mp


def clashing(scale):
    def show(**options):
        print(options, scale)

    mp.Process(target=show, kwargs={"scale": 9}).start()


def apart(scale):
    def report(**options):
        print(options, scale)

    mp.Process(target=report, kwargs={"size": 9}).start()


def unknown(scale, given):
    def log(**options):
        print(options, scale)

    mp.Process(target=log, kwargs=given).start()
