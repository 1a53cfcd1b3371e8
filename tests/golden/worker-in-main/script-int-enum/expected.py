import multiprocessing as mp
import enum
def work(c):
    print(c)

C = enum.IntEnum('C', 'a b')

if __name__ == '__main__':
    p = mp.get_context('spawn').Process(target=work, args=(C(1),))
    p.start()
    p.join()
