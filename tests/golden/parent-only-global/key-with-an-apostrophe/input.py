import multiprocessing as mp
import os
from cfg import table
def work():
    print(table["it's"])
if __name__ == '__main__':
    table["it's"] = os.getpid()
    p = mp.get_context('spawn').Process(target=work)
    p.start()
    p.join()
