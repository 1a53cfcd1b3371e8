import multiprocessing as mp
import sys
from spawnfix_support import inherit

if __name__ == "__main__":
    power = len(sys.argv)

    def raised(x, power=power):
        return x**power

    inherit("raised")  # new processes get these, as they are when each starts
    print(mp.Pool(1).map(raised, [3]))
