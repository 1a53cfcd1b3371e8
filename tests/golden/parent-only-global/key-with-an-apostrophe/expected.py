import multiprocessing as mp
import os
from cfg import table
from spawnfix_support import inherit
def work():
    print(table["it's"])
if __name__ == '__main__':
    table["it's"] = os.getpid()
    inherit('table')  # new processes get these, as they are when each starts
    p = mp.get_context('spawn').Process(target=work)
    p.start()
    p.join()
