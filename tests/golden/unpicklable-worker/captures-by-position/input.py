import multiprocessing as mp


def nested(k):
    def work(rows, depth=1, **options):
        if depth:
            work(work(row for row in rows), depth=0, k=1)
        return k

    mp.Process(target=work, args=([1],), kwargs={"k": 9}).start()


def local_class(size):
    class Rows:
        def __init__(self, **options):
            self.options = options

        def __len__(self):
            return size

    mp.Process(target=len, args=(Rows(size=3),)).start()


def in_a_lambda(k):
    mp.Process(target=lambda x, /, **options: x * k, args=(1,), kwargs={"k": 9}).start()


def beside_another_fix(k):
    def report(make):
        print(make(), k)

    mp.Process(target=report, args=(lambda: 0,)).start()
