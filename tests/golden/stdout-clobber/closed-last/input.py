import io
import sys
from multiprocessing import Process


def job():
    print(1)
    sys.stdout.close()


if __name__ == "__main__":
    Process(target=job).start()
