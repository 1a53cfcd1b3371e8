import multiprocessing as mp
import pandas as pd
store = pd.read_csv("a").dropna()
def work(x):
    return store["a"]
if __name__ == "__main__":
    store["a"] = 1
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))
