import multiprocessing as mp
def work():
    print(1)
if not mp.parent_process():
    p = mp.get_context('spawn').Process(target=work)
    p.start()
    p.join()
