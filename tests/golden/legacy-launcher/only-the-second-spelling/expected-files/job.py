import argparse

NUMBER = {"type": int, "default": 0}
parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", "--local-rank", **NUMBER)
print(parser.parse_args().local_rank)
