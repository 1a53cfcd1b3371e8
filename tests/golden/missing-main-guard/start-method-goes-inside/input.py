import multiprocessing as mp

print("starting")
mp.set_start_method("spawn")
print(mp.Pool(1).map(abs, [-1]))
