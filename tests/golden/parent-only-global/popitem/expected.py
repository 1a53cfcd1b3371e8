import multiprocessing as mp
d = {1: 1, 2: 2}
def work(d):
    print(d)
if __name__ == '__main__':
    d.popitem()
    p = mp.get_context('spawn').Process(target=work, args=(d,))
    p.start()
    p.join()
