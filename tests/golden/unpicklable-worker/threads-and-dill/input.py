from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

import multiprocess
from joblib import Parallel, delayed

ThreadPool().map(lambda x: x, [1])
ThreadPoolExecutor().map(lambda x: x, [1])
multiprocess.Pool().map(lambda x: x, [1])
Parallel(2)(delayed(lambda x: x)(x) for x in [1])
