from multiprocessing.pool import ThreadPool

print(ThreadPool(2).map(abs, [-1]))
