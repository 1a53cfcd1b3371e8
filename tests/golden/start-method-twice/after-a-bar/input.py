import multiprocessing as mp

from tqdm import tqdm

if __name__ == "__main__":
    values = list(tqdm([-1]))
    mp.set_start_method("spawn")
    print(mp.Pool(1).map(abs, values))
