import multiprocessing as mp

if __name__ == "__main__":

    def show(value):
        print(value)

    mp.Pool(1).apply_async(abs, (-1,), callback=show).wait()
