import multiprocessing as mp
def work():
    print(1)
if mp.parent_process() is None:
    p = mp.get_context('spawn').Process(target=work)
    p.start()
    p.join()
