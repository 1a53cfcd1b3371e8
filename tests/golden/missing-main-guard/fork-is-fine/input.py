import multiprocessing as mp

print(mp.Pool(1).map(abs, [-1]))
