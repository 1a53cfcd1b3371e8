import sys
from multiprocessing import Process


def add(a, b):
    pass


def one(a):
    pass


def main(values):
    pair, single, grown = (1, 2), (1,), [1]
    grown.append(2)
    Process(target=add, args=(pair))
    Process(target=one, args=(single))
    Process(target=add, args=grown)
    Process(target=one, args=values)
    Process(target=add, args=(*values, 1))
    Process(target=add, args=(sys.argv[1:]))
    for row in values:
        Process(target=add, args=row)
