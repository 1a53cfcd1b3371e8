import multiprocessing as mp
import tarfile
def work():
    print(t.getnames())
if __name__ == '__main__':
    t = tarfile.open('x.tar', 'w')
    p = mp.get_context('fork').Process(target=work)
    p.start()
    p.join()
