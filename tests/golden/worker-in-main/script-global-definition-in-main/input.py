import multiprocessing as mp

def main():
    global work
    def work(x):
        return x
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))

if __name__ == "__main__":
    main()
