import multiprocessing as mp
from operator import mul as combine
def work(x):
    return combine(x, 6)
if True:
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
from operator import sub as combine
if True:
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
