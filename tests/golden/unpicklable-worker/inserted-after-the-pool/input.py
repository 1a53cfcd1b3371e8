import multiprocessing as mp
xs = []
with mp.get_context('fork').Pool(1) as pool:
    xs.insert(0, 5)
    print(pool.map(lambda i: xs[i], [0]))
