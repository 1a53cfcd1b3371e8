import multiprocessing as mp
from spawnfix_support import inherit

def main():
    global work
    def work(x):
        return x
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))

if __name__ == "__main__":
    inherit("work")  # new processes get these, as they are when each starts
    main()
