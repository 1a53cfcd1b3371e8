import multiprocessing as mp

banner = open("banner.txt").read()
if __name__ != "__main__":
    print(banner)

with mp.get_context("fork").Pool(2) as pool:
    print(pool.map(abs, [1, 2]))
