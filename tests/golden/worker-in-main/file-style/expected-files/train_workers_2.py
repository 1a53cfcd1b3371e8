def worker(rank):
    print(rank)
