from multiprocessing import Pool

from steps import adder

if __name__ == "__main__":
    print(Pool().map(adder(1), [1]))
