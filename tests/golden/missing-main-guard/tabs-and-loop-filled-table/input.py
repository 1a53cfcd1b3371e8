#!/usr/bin/env python
import multiprocessing
squares = {}
for n in range(4):
	squares[n] = n * n
def get(n):
	return squares[n]
procs = []
for n in range(1):
	p = multiprocessing.Process(target=print, args=(n,))
	procs.append(p)
[p.start() for p in procs]
[p.join() for p in procs]
pool = multiprocessing.Pool(processes=2)
print(pool.map(get, range(4)))  # all of them
