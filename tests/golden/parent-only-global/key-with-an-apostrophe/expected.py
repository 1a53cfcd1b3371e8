import multiprocessing as mp
import os
from cfg import table
def work(parent_table_it_s):
    table["it's"] = parent_table_it_s
    print(table["it's"])
if __name__ == '__main__':
    table["it's"] = os.getpid()
    p = mp.get_context('spawn').Process(target=work, args=(table["it's"],))
    p.start()
    p.join()
