import multiprocessing as mp

print(mp.get_context("spawn").Pool(2).map(abs, [-1]))
