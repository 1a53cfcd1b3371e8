import multiprocessing as mp
import sys
from collections import Counter
def work(seen, counts, index):
    seen['n'] = counts['a'] + len(index)
if __name__ == '__main__':
    counts = Counter(word for word in sys.stdin)
    index = dict(zip(sys.argv, (len(a) for a in sys.argv)))
    manager = mp.Manager()
    seen = manager.dict()
    p = mp.get_context('spawn').Process(target=work, args=(seen, counts, index))
    p.start()
    p.join()
