import multiprocessing as mp
import sqlite3
class DB:
    def __init__(self):
        self.c = sqlite3.connect(':memory:')
def work():
    print(db.c)
if __name__ == '__main__':
    db = DB()
    p = mp.get_context('fork').Process(target=work)
    p.start()
    p.join()
