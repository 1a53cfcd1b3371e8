import multiprocessing as mp

if __name__ == "__main__":

    def job(x):
        return x + 1

    print(mp.Pool(1).map(job, [3]))

    def job(x):
        return x + 2

    print(mp.Pool(1).map(job, [3]))
