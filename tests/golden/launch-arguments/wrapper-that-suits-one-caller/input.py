from multiprocessing import Process


def launch(values):
    Process(target=print, args=values).start()


launch(3)
launch((1, 2))
