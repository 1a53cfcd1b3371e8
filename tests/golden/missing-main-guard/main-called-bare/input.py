import argparse
import logging
import multiprocessing

logging.basicConfig(level=logging.INFO)
parser = argparse.ArgumentParser()
parser.add_argument('--times', type=int, default=3)
args = parser.parse_args()

def greet(name):
  print(name * args.times)

def main():
  child = multiprocessing.Process(target=greet, args=('a',))
  child.start()
  child.join()

main()
