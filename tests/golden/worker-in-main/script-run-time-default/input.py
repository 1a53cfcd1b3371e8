import multiprocessing as mp
import sys

if __name__ == "__main__":
    power = len(sys.argv)

    def raised(x, power=power):
        return x**power

    print(mp.Pool(1).map(raised, [3]))
