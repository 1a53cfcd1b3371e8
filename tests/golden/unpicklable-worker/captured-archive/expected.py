import multiprocessing as mp
import zipfile
def main():
    z = zipfile.ZipFile('x.zip', 'w')
    def work():
        print(z.namelist())
    p = mp.get_context('fork').Process(target=work)
    p.start()
    p.join()
if __name__ == '__main__':
    main()
