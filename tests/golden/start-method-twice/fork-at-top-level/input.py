import multiprocessing as mp

mp.set_start_method("fork")
print(mp.Pool(1).map(abs, [-1]))
