def worker(rank):
    print(rank)

def twice(rank):
    worker(rank)
    worker(rank)
