import multiprocessing as mp
import enum
def work(c):
    print(c)
if __name__ == '__main__':
    C = enum.IntEnum('C', 'a b')
    p = mp.get_context('spawn').Process(target=work, args=(C(1),))
    p.start()
    p.join()
