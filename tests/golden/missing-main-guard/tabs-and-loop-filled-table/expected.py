#!/usr/bin/env python
import multiprocessing
squares = {}

def get(n):
	return squares[n]


def set_squares(value):
	global squares
	squares = value

if __name__ == "__main__":
	for n in range(4):
		squares[n] = n * n
	procs = []
	for n in range(1):
		p = multiprocessing.Process(target=print, args=(n,))
		procs.append(p)
	[p.start() for p in procs]
	[p.join() for p in procs]
	pool = multiprocessing.Pool(processes=2, initializer=set_squares, initargs=(squares,))
	print(pool.map(get, range(4)))  # all of them
