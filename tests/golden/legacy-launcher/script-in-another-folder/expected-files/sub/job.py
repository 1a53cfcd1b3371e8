import argparse
import os

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", "--local-rank", type=int, required="LOCAL_RANK" not in os.environ,
                    default=os.environ.get("LOCAL_RANK"))
print(parser.parse_args().local_rank)
