import multiprocessing as mp
import os

root = None


def set_up():
    global root
    root = os.getcwd()


def work():
    set_up()
    print(root)


if __name__ == "__main__":
    set_up()
    mp.Process(target=work).start()
